;;; ghostline-transcript.el --- Draw the items of a session  -*- lexical-binding: t; -*-

;;; Commentary:

;; The server sends the transcript as a tree of items.  Each is drawn as an
;; entry: a few whole lines under an overlay.  A change redraws one entry,
;; however long the session is.

;;; Code:

(require 'diff-mode)
(require 'ghostline-connection)
(require 'ghostline-markdown)
(require 'map)

(defcustom ghostline-output-lines 6
  "How many of a command's last lines show until its call is unfolded."
  :type 'natnum
  :group 'ghostline)

(defface ghostline-prompt '((t :inherit (bold font-lock-keyword-face)))
  "Face for what the user said."
  :group 'ghostline)

(cl-defstruct (ghostline-entry (:constructor ghostline-transcript--entry) (:copier nil))
  (item nil :documentation "What it shows, as the server sent it.")
  (held "" :documentation "The last newlines of an answer, until more follows.")
  (drawn 0 :documentation "How much of an answer is drawn for good.")
  (children nil :documentation "Newest first.")
  (depth 0) parent overlay unfolded)

(defvar-local ghostline-transcript--root nil
  "The entry above all others.  It has no text.")

(defvar-local ghostline-transcript--entries nil
  "The entries, by the ids of their items.")

(defun ghostline-transcript--kind (entry)
  "Return the kind of the item of ENTRY, which may be nil."
  (and entry (plist-get (ghostline-entry-item entry) :kind)))

(defun ghostline-transcript--end (entry)
  "Return the position after ENTRY and its children."
  (cond ((ghostline-entry-children entry) (ghostline-transcript--end (car (ghostline-entry-children entry))))
        ((ghostline-entry-overlay entry) (overlay-end (ghostline-entry-overlay entry)))
        (t (point-min))))

(defun ghostline-transcript--add (item)
  "Draw ITEM last among those of its parent."
  (let* ((parent (gethash (plist-get item :parent) ghostline-transcript--entries ghostline-transcript--root))
         (previous (car (ghostline-entry-children parent)))
         (entry (ghostline-transcript--entry :item item :parent parent :depth (1+ (ghostline-entry-depth parent))))
         (indent (make-string (* 2 (ghostline-entry-depth entry)) ?\s))
         (start (goto-char (ghostline-transcript--end parent)))
         (overlay (progn (insert "\n") (make-overlay start (point) nil 'front-advance))))
    (overlay-put overlay 'ghostline-entry entry)
    (unless (string-empty-p indent)
      (overlay-put overlay 'line-prefix indent)
      (overlay-put overlay 'wrap-prefix indent))
    (when (and previous (string-empty-p indent)
               (cl-intersection (mapcar #'ghostline-transcript--kind (list previous entry))
                                '("prompt" "text") :test #'equal))
      (overlay-put overlay 'before-string "\n"))
    (setf (ghostline-entry-overlay entry) overlay)
    (push entry (ghostline-entry-children parent))
    (puthash (or (plist-get item :id) entry) entry ghostline-transcript--entries)
    (ghostline-transcript--redraw entry)))

(defun ghostline-transcript--insert-folded (text face)
  "Insert TEXT in FACE, on lines of its own behind a bar."
  (unless (string-blank-p text)
    (let ((bar (propertize "  │ " 'face 'shadow))
          (start (progn (insert "\n") (point))))
      (insert (string-trim text "\n+" "[ \n]+"))
      (add-face-text-property start (point) face 'append)
      (add-text-properties start (point) (list 'line-prefix bar 'wrap-prefix bar))
      (ghostline-markdown-link-paths start (point)))))

(defun ghostline-transcript--insert-call (entry)
  "Insert the tool call ENTRY, with the end of its output unless it is unfolded."
  (pcase-let* (((map :status :title :summary :path (:lineNumber line) :diff :text :added :removed :undone)
                (ghostline-entry-item entry))
               (`(,mark ,face) (pcase status
                                 ("running" '("●" warning))
                                 ("ok" '("✓" success))
                                 ("error" '("✗" error))
                                 (_ '("⊘" shadow))))
               (note (if (ghostline-true-p undone) "undone" summary))
               (lines (split-string (string-trim-right text) "\n"))
               (hidden (if (ghostline-entry-unfolded entry) 0 (max 0 (- (length lines) ghostline-output-lines))))
               (start (point)))
    (insert (propertize mark 'face face) " " title)
    (when path
      (let ((file (expand-file-name (concat (file-remote-p default-directory) path))))
        (ghostline-markdown-link (+ start 2) (point) (lambda () (ghostline-markdown-visit file line)))))
    (unless (= 0 added removed)
      (insert (propertize (format "  +%d" added) 'face 'success) (propertize (format " −%d" removed) 'face 'error)))
    (unless (string-empty-p note)
      (insert "  " (propertize note 'face (if (equal status "error") 'error 'shadow))))
    (put-text-property start (point) 'wrap-prefix "  ")
    (ghostline-transcript--insert-folded
     (concat (when (> hidden 0) (format "… %d more (TAB)\n" hidden)) (string-join (nthcdr hidden lines) "\n"))
     'shadow)
    (when (ghostline-entry-unfolded entry)
      (ghostline-transcript--insert-folded (ghostline-markdown-highlight diff #'diff-mode) 'fixed-pitch))))

(defun ghostline-transcript--insert (entry)
  "Insert ENTRY, which is not an answer, without its last newline."
  (pcase-let (((map :kind :text :line :level :mode :steps :actions) (ghostline-entry-item entry)))
    (pcase kind
      ("call" (ghostline-transcript--insert-call entry))
      ("thinking"
       (insert (propertize (if (ghostline-entry-unfolded entry) "▾ Thinking" "▸ Thinking") 'face 'shadow))
       (when (ghostline-entry-unfolded entry)
         (ghostline-transcript--insert-folded text '(italic shadow))))
      ("prompt"
       (insert (propertize (concat "❯ " text) 'face 'ghostline-prompt 'wrap-prefix "  "))
       (unless (member mode '(nil "agent"))
         (insert (propertize (format "  (%s)" mode) 'face 'shadow))))
      ("steps"
       (insert (mapconcat (lambda (step)
                            (pcase-let ((`(,mark ,face) (pcase (plist-get step :status)
                                                          ("completed" '("[✓] " success))
                                                          ("in_progress" '("[●] " bold))
                                                          ("failed" '("[✗] " error))
                                                          ("skipped" '("[-] " shadow))
                                                          (_ '("[ ] " nil)))))
                              (propertize (concat mark (plist-get step :title))
                                          'face face 'wrap-prefix "    ")))
                          steps "\n")))
      (_ (let ((start (point)))
           (insert (propertize line 'face (pcase level
                                            ("error" 'error)
                                            ("warning" 'warning)
                                            ((guard (equal kind "summary")) 'shadow))))
           (ghostline-markdown-link-paths start (point)))))
    (seq-doseq (action actions)
      (insert "  " (ghostline-connection-button action)))))

(defun ghostline-transcript--seal (entry start changed)
  "Have ENTRY span from START to the end of this line, read-only from CHANGED on."
  (move-overlay (ghostline-entry-overlay entry) start (1+ (point)))
  (add-text-properties changed (1+ (point)) '(read-only t front-sticky (read-only))))

(defun ghostline-transcript--redraw (entry)
  "Draw ENTRY anew."
  (let* ((overlay (ghostline-entry-overlay entry))
         (start (overlay-start overlay)))
    (delete-region start (1- (overlay-end overlay)))
    (goto-char start)
    (if (not (equal (ghostline-transcript--kind entry) "text"))
        (ghostline-transcript--insert entry)
      (setf (ghostline-entry-held entry) "" (ghostline-entry-drawn entry) 0)
      (ghostline-transcript--seal entry start start)
      (ghostline-transcript--append entry (plist-get (ghostline-entry-item entry) :text)))
    (ghostline-transcript--seal entry start start)))

(defun ghostline-transcript--append (entry text)
  "Add TEXT to the answer ENTRY.  Its last newlines wait until more follows."
  (let* ((whole (concat (ghostline-entry-held entry) text))
         (shown (string-trim-right whole "\n+"))
         (overlay (ghostline-entry-overlay entry))
         (start (overlay-start overlay))
         (unfinished (+ start (ghostline-entry-drawn entry))))
    (goto-char (1- (overlay-end overlay)))
    (insert (if (= start (point)) (string-trim-left shown "\n+") shown))
    (setf (ghostline-entry-held entry) (substring whole (length shown)))
    (ghostline-transcript--seal entry start unfinished)
    (setf (ghostline-entry-drawn entry) (- (ghostline-markdown-draw unfinished (1+ (point))) start))))

(defun ghostline-transcript-reset (&optional items)
  "Start a transcript of ITEMS at the top of the current buffer."
  (when ghostline-transcript--root
    (let ((end (ghostline-transcript--end ghostline-transcript--root)))
      (remove-overlays (point-min) end)
      (delete-region (point-min) end)))
  (setq ghostline-transcript--root (ghostline-transcript--entry :depth -1)
        ghostline-transcript--entries (make-hash-table :test #'equal))
  (seq-doseq (item items)
    (ghostline-transcript-apply (list :op "add" :item item))))

(defun ghostline-transcript-apply (change)
  "Apply CHANGE to the current buffer's transcript, leaving point there."
  (pcase-let* (((map :op :id :text :item :items) change)
               (entry (and (not (equal op "reset")) (gethash (or id (plist-get item :id)) ghostline-transcript--entries))))
    (pcase op
      ("reset" (ghostline-transcript-reset items))
      ;; A question has a window of its own.
      ("add" (unless (equal (plist-get item :kind) "question") (ghostline-transcript--add item)))
      ((guard (not entry)))
      ("append" (if (equal (ghostline-transcript--kind entry) "text")
                    (ghostline-transcript--append entry text)
                  (cl-callf concat (plist-get (ghostline-entry-item entry) :text) text)
                  (ghostline-transcript--redraw entry)))
      ("replace" (setf (ghostline-entry-item entry) item)
       (ghostline-transcript--redraw entry))
      ("remove" (let ((overlay (ghostline-entry-overlay entry)))
                  (delete-region (overlay-start overlay) (overlay-end overlay))
                  (delete-overlay overlay)
                  (cl-callf2 delq entry (ghostline-entry-children (ghostline-entry-parent entry))))))))

(defun ghostline-transcript-toggle (position)
  "Fold or unfold the entry at POSITION.  Return its start, or nil if it cannot."
  (let ((entry (get-char-property position 'ghostline-entry)))
    (when (member (ghostline-transcript--kind entry) '("thinking" "call"))
      (cl-callf not (ghostline-entry-unfolded entry))
      (ghostline-transcript--redraw entry)
      (overlay-start (ghostline-entry-overlay entry)))))

(provide 'ghostline-transcript)
;;; ghostline-transcript.el ends here
