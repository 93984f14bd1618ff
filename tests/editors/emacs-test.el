;;; emacs-test.el --- Tables of cases for the Emacs client  -*- lexical-binding: t; -*-

;; test_emacs_batch.py runs these.  They need no server.

(require 'ert)
(require 'ert-x)
(require 'ghostline)

(defun test-edit (first last text)
  (list :range `(:start (:line ,first :character 0) :end (:line ,last :character 0)) :newText text))

(defmacro test-with-file (text &rest body)
  "Run BODY in a buffer visiting TEXT, with point at its bar, and with `workspace' bound."
  (declare (indent 1))
  `(ert-with-temp-directory folder
     (let* ((ghostline-workspaces nil)
            (workspace (ghostline-workspace-at folder))
            (file (expand-file-name "é +[1].txt" folder))
            (coding-system-for-write 'utf-8))
       (write-region (string-replace "|" "" ,text) nil file nil 'quiet)
       (setf (ghostline-workspace-ready workspace) t)
       (with-current-buffer (find-file-noselect file)
         (goto-char (1+ (or (string-search "|" ,text) 0)))
         (ghostline-sync-flush workspace)
         (unwind-protect (progn ,@body)
           (set-buffer-modified-p nil)
           (kill-buffer))))))

(defun test-identifier (workspace)
  (let ((document (ghostline-sync-document workspace)))
    (list :uri (ghostline-document-uri document) :version (ghostline-document-version document))))

(defun test-apply (workspace identifier &rest edits)
  (with-temp-buffer
    (ghostline-handle workspace 'workspace/applyEdit
                      `(:edit (:documentChanges [(:textDocument ,identifier :edits ,(vconcat edits))])))))

(defun test-shown ()
  (concat (buffer-substring-no-properties (point-min) (point)) "|"
          (buffer-substring-no-properties (point) (point-max))))

(ert-deftest point-stays-on-its-character ()
  (pcase-dolist (`(,before ,edits ,after)
                 '(("x = 1  # ty|\n" ((0 1 "total = 1  # ty\n")) "total = 1  # ty|\n")
                   ("f(a|, 1)\n" ((0 1 "f(a, 100)\n")) "f(a|, 100)\n")
                   ("🦆 a| x=1\n" ((0 1 "🦆 a y=1\n")) "🦆 a| y=1\n")
                   ("a\n|b\n" ((1 1 "new\n")) "a\nnew\n|b\n")
                   ("a\nb|\n" ((1 2 "b\nc\n")) "a\nb|\nc\n")
                   ("a\nb|" ((0 1 "A\n") (1 2 "b\nc")) "A\nb|\nc")
                   ("a\n\fb|\nc\n" ((2 3 "C\n") (0 1 "")) "\fb|\nC\n")
                   ("|" ((0 0 "a\n")) "|a\n")))
    (test-with-file before
      (apply #'test-apply workspace (test-identifier workspace) (mapcar (lambda (edit) (apply #'test-edit edit)) edits))
      (should (equal (test-shown) after)))))

(ert-deftest an-edit-for-older-text-is-refused-though-the-typing-was-not-sent ()
  (test-with-file "|a\n"
    (let ((identifier (test-identifier workspace)))
      (insert "typed ")
      (should (equal (test-apply workspace identifier (test-edit 0 1 "b\n"))
                     '(:applied :json-false :failureReason "The buffer has changed")))
      (should (equal (ghostline-handle workspace 'ghostline/save `(:documents [,identifier])) '(:saved [])))
      (should (equal (buffer-string) "typed a\n")))))

(ert-deftest an-edit-outside-the-narrowing-keeps-it ()
  (test-with-file "a\nb|b\nc\n"
    (narrow-to-region 3 6)
    (test-apply workspace (test-identifier workspace) (test-edit 0 1 "AAA\n") (test-edit 2 3 "c!\n"))
    (should (equal (test-shown) "b|b\n"))
    (should (equal (ghostline-sync-text) "AAA\nbb\nc!\n"))))

(ert-deftest an-edit-that-fails-half-way-changes-nothing ()
  (test-with-file "a\nb\n"
    (with-silent-modifications (put-text-property 1 2 'read-only t))
    (should (eq (plist-get (test-apply workspace (test-identifier workspace) (test-edit 0 1 "A\n") (test-edit 1 2 "B\n"))
                           :applied)
                :json-false))
    (should (equal (buffer-string) "a\nb\n"))))

(ert-deftest buffers-that-cannot-be-edited-say-why ()
  (pcase-dolist (`(,spoil ,reason)
                 `((,(lambda () (setq buffer-read-only t)) "The buffer is read-only")
                   (,(lambda () (insert (unibyte-string 255))) "The buffer holds bytes that are not text")
                   (,(lambda () (setq-local ghostline-max-buffer-size 1))
                    "The buffer is larger than ghostline-max-buffer-size")))
    (test-with-file "a\n"
      (let ((identifier (plist-put (test-identifier workspace) :version nil)))
        (funcall spoil)
        (should (equal (plist-get (test-apply workspace identifier (test-edit 0 1 "b\n")) :failureReason) reason))))))

(ert-deftest an-edit-does-not-land-under-a-formatter ()
  (test-with-file "a\n"
    (switch-to-buffer (current-buffer))
    (insert "typed ")
    (let* ((answer nil)
           (before-save-hook
            (lambda ()
              (setq answer (test-apply workspace (plist-put (test-identifier workspace) :version nil)
                                       (test-edit 0 1 "b\n"))))))
      (save-buffer)
      (should (equal (plist-get answer :failureReason) "The buffer is being formatted; try again")))))

(ert-deftest a-file-that-changed-on-disk-is-not-saved-over ()
  (test-with-file "a\n"
    (test-apply workspace (test-identifier workspace) (test-edit 0 1 "b\n"))
    (set-file-times file 1000)
    (should (equal (ghostline-handle workspace 'ghostline/save `(:documents [,(test-identifier workspace)]))
                   '(:saved [])))))

(ert-deftest uris-round-trip ()
  (let ((workspace (ghostline-workspace--make :root "/")))
    (dolist (file '("/a b/é+@[1]#?%41.py" "/🦆/new\nline"))
      (should (equal (ghostline-workspace-file workspace (ghostline-workspace-uri file)) file)))))

(ert-deftest settings-may-use-lists-and-symbols ()
  (should (equal (ghostline-connection--json '(:approval auto :rules (:allow ("a" "b")) :memory :json-false))
                 '(:approval "auto" :rules (:allow ["a" "b"]) :memory :json-false))))

;;;; The chat

(defmacro test-with-chat (&rest body)
  "Run BODY in a chat, where `change' takes a change, and `add' and `replace' an item."
  `(let ((workspace (ghostline-workspace--make :root (file-name-directory (locate-library "ghostline")))))
     (with-current-buffer (ghostline-chat-buffer workspace)
       (cl-labels ((change (&rest change) (ghostline-handle workspace 'ghostline/transcript change))
                   (filled (item) (map-merge 'plist '(:text "" :summary "" :diff "" :added 0 :removed 0) item))
                   (add (&rest item) (change :op "add" :item (filled item)))
                   (replace (&rest item) (change :op "replace" :item (filled item))))
         (unwind-protect (progn ,@body) (kill-buffer))))))

(defun test-transcript ()
  "Return the transcript's visible text, with its indentation."
  (cl-loop for place from 1 below (- ghostline-chat--input (length ghostline-chat--prompt))
           when (memq (char-before place) '(nil ?\n)) concat (get-char-property place 'line-prefix)
           unless (invisible-p place) concat (string (char-after place))))

(ert-deftest markdown-is-drawn-alike-however-it-is-cut ()
  (let ((answer "# Title\nSome **bold**, *slanted* and `a*b*c` in ghostline.el:3\n- one\n```python\ndef f(): pass # **x**\n```\nEnd")
        (drawn nil))
    (dolist (size '(1 7 1000))
      (test-with-chat
       (add :kind "text" :id "1")
       (dolist (piece (seq-partition answer size))
         (change :op "append" :id "1" :text piece))
       (should (equal (test-transcript)
                      "Title\nSome bold, slanted and a*b*c in ghostline.el:3\n- one\npython\ndef f(): pass # **x**\n\nEnd\n"))
       (should (memq 'font-lock-keyword-face (get-text-property (1+ (string-search "def" answer)) 'face)))
       (should (equal (button-label (next-button 1)) "ghostline.el:3"))
       (push (cl-loop for place from 1 to (length answer) collect (get-text-property place 'face)) drawn)))
    (should (length= (delete-dups drawn) 1))))

(ert-deftest a-table-lines-up-however-it-is-cut ()
  (dolist (size '(1 1000))
    (test-with-chat
     (add :kind "text" :id "1")
     (dolist (piece (seq-partition "| File | N |\n|---|--:|\n| `a.py` | 120 |\n| 日本語 | |\nEnd" size))
       (change :op "append" :id "1" :text piece))
     (should (equal (cl-loop for place from 1 below (point-max)
                             for shown = (get-text-property place 'display)
                             unless (or (invisible-p place)
                                        (and shown (> place 1) (eq shown (get-text-property (1- place) 'display))))
                             concat (or shown (string (char-after place))))
                    "│ File   │ N   │\n├────────┼─────┤\n│ a.py   │ 120 │\n│ 日本語 │     │\nEnd\n\n❯ ")))))

(ert-deftest the-model-cannot-name-a-function-or-a-remote-file ()
  (should-not (cl-some #'ghostline-markdown--mode '("server" "global-ghostline" "tar" "png" "")))
  (should (equal (mapcar #'ghostline-markdown--mode '("py" "bash" "diff")) '(python-mode sh-mode diff-mode)))
  (should-not (cl-some #'ghostline-markdown--opener '("/mock:host:/a.txt" "javascript:a.b" "missing.py"))))

(ert-deftest items-are-replaced-and-removed-where-they-are ()
  (test-with-chat
   (add :kind "text" :id "1" :text "\nKept.\n\n")
   (add :kind "text" :id "2" :text "Void")
   (add :kind "steps" :id "3" :steps [(:title "Look" :status "in_progress")])
   (add :kind "later-feature" :id "4" :line "Something new")
   (add :kind "question" :id "5" :line "It has its own window")
   (change :op "later-feature" :id "1")
   (change :op "remove" :id "5")
   (change :op "remove" :id "2")
   (replace :kind "steps" :id "3" :steps [(:title "Look" :status "completed")])
   (should (equal (test-transcript) "Kept.\n[✓] Look\nSomething new\n"))))

(ert-deftest sub-agents-stay-under-their-calls ()
  (test-with-chat
   (add :kind "call" :id "1" :title "First" :status "running")
   (add :kind "call" :id "2" :title "Second" :status "running")
   (add :kind "text" :id "3" :parent "1" :text "one")
   (add :kind "text" :id "4" :parent "2" :text "two")
   (change :op "append" :id "3" :text " more")
   (add :kind "call" :id "5" :parent "1" :title "Edit" :status "ok" :added 3 :removed 1)
   (replace :kind "call" :id "1" :title "First" :status "cancelled" :summary "cancelled")
   (should (equal (test-transcript) "⊘ First  cancelled\n  one more\n  ✓ Edit  +3 −1\n● Second\n  two\n"))))

(ert-deftest thinking-and-long-output-unfold ()
  (test-with-chat
   (add :kind "thinking" :id "1" :text "Secret")
   (add :kind "call" :id "2" :title "Run" :status "running" :text "red\n100%\n")
   (let ((ghostline-output-lines 1))
     (change :op "append" :id "2" :text "last\n"))
   (should (equal (test-transcript) "▸ Thinking\n● Run\n  │ … 2 more (TAB)\n  │ last\n"))
   (dolist (line '(1 0))
     (goto-char (point-min))
     (forward-line line)
     (ghostline-chat-tab))
   (should (equal (test-transcript) "▾ Thinking\n  │ Secret\n● Run\n  │ red\n  │ 100%\n  │ last\n"))))

(ert-deftest the-input-and-its-undo-history-outlast-the-transcript ()
  (test-with-chat
   (insert "half ")
   (undo-boundary)
   (insert "typed")
   (undo-boundary)
   (backward-char 2)
   (add :kind "text" :id "1" :text "An answer")
   (change :op "reset" :sessionId "new" :items [(:kind "text" :id "1" :text "Another, longer answer")])
   (should (string-suffix-p "❯ half typ|ed" (test-shown)))
   (undo)
   (should (equal (ghostline-chat--typed) "half "))
   (should (equal (test-transcript) "Another, longer answer\n"))
   (goto-char (point-min))
   (should-error (insert "x") :type 'text-read-only)))
