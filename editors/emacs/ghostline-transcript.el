;;; ghostline-transcript.el --- Draw the events of a session  -*- lexical-binding: t; -*-

;;; Commentary:

;; The transcript is a tree of entries, each a few whole lines under an
;; overlay.  A sub-agent's entries are the children of the call that started
;; it.  An event changes one entry, however long the session is.

;;; Code:

(require 'ansi-color)
(require 'diff-mode)
(require 'ghostline-markdown)
(require 'map)

(defcustom ghostline-output-lines 6
  "How many of a command's last lines show until its call is unfolded."
  :type 'natnum
  :group 'ghostline)

(defface ghostline-prompt '((t :inherit (bold font-lock-keyword-face)))
  "Face for what the user said."
  :group 'ghostline)

(defconst ghostline-transcript--output-limit 20000
  "How many of a command's last characters are kept.")

(cl-defstruct (ghostline-entry (:constructor ghostline-transcript--entry) (:copier nil))
  (event nil :documentation "The latest event that it shows.")
  (text "" :documentation "Thinking, output, or what an answer holds back.")
  (drawn 0 :documentation "How much of an answer is drawn for good.")
  (children nil :documentation "Newest first.")
  (finished nil :documentation "Whether its reply is complete.")
  (depth 0) overlay unfolded)

(defvar-local ghostline-transcript--root nil
  "The entry above all others.  It has no text.")

(defvar-local ghostline-transcript--calls nil
  "The entries of tool calls, by their ids.")

(defun ghostline-transcript-reset ()
  "Start an empty transcript at the top of the current buffer."
  (when ghostline-transcript--root
    (let ((end (ghostline-transcript--end ghostline-transcript--root)))
      (remove-overlays (point-min) end)
      (delete-region (point-min) end)))
  (setq ghostline-transcript--root (ghostline-transcript--entry :depth -1)
        ghostline-transcript--calls (make-hash-table :test #'equal)))

(defun ghostline-transcript--type (entry)
  "Return the type of the event of ENTRY, which may be nil."
  (and entry (plist-get (ghostline-entry-event entry) :type)))

(defun ghostline-transcript--end (entry)
  "Return the position after ENTRY and its children."
  (cond ((ghostline-entry-children entry) (ghostline-transcript--end (car (ghostline-entry-children entry))))
        ((ghostline-entry-overlay entry) (overlay-end (ghostline-entry-overlay entry)))
        (t (point-min))))

(defun ghostline-transcript--add (parent event)
  "Add an entry for EVENT, one blank line so far, as the last child of PARENT."
  (let* ((previous (car (ghostline-entry-children parent)))
         (entry (ghostline-transcript--entry :event event :depth (1+ (ghostline-entry-depth parent))))
         (indent (make-string (* 2 (ghostline-entry-depth entry)) ?\s))
         (start (goto-char (ghostline-transcript--end parent)))
         (overlay (progn (insert "\n") (make-overlay start (point) nil 'front-advance))))
    (overlay-put overlay 'ghostline-entry entry)
    (unless (string-empty-p indent)
      (overlay-put overlay 'line-prefix indent)
      (overlay-put overlay 'wrap-prefix indent))
    (when (and previous (string-empty-p indent)
               (cl-intersection (mapcar #'ghostline-transcript--type (list previous entry))
                                '("prompt" "text") :test #'equal))
      (overlay-put overlay 'before-string "\n"))
    (setf (ghostline-entry-overlay entry) overlay)
    (push entry (ghostline-entry-children parent))
    entry))

(defun ghostline-transcript--remove (parent entry)
  "Take ENTRY, a child of PARENT, out of the transcript."
  (let ((overlay (ghostline-entry-overlay entry)))
    (delete-region (overlay-start overlay) (overlay-end overlay))
    (delete-overlay overlay)
    (cl-callf2 delq entry (ghostline-entry-children parent))))

(defun ghostline-transcript--streaming (parent types)
  "Return the last child of PARENT if it is unfinished and of one of TYPES."
  (let ((last (car (ghostline-entry-children parent))))
    (and (member (ghostline-transcript--type last) types) (not (ghostline-entry-finished last)) last)))

(defun ghostline-transcript--insert-folded (text face)
  "Insert TEXT in FACE, on lines of its own behind a bar."
  (unless (string-blank-p text)
    (let ((bar (propertize "  │ " 'face 'shadow))
          (start (progn (insert "\n") (point))))
      (insert (string-trim text "\n+" "[ \n]+"))
      (add-face-text-property start (point) face 'append)
      (add-text-properties start (point) (list 'line-prefix bar 'wrap-prefix bar))
      (ghostline-markdown-link-paths start (point)))))

(defun ghostline-transcript--output (entry)
  "Return the output of the call ENTRY: all if it is unfolded, else the end."
  (let* ((plain (let (ansi-color-context) (ansi-color-filter-apply (ghostline-entry-text entry))))
         (lines (split-string (string-trim-right plain) "\r*\n"))
         (shown (if (ghostline-entry-unfolded entry) lines (last lines ghostline-output-lines)))
         (hidden (- (length lines) (length shown))))
    (concat (when (> hidden 0) (format "… %d more (TAB)\n" hidden))
            ;; A progress bar redraws its line after a carriage return.
            (mapconcat (lambda (line) (car (last (split-string line "\r")))) shown "\n"))))

(defun ghostline-transcript--insert-call (entry)
  "Insert the tool call ENTRY."
  (pcase-let* (((map :status :title :summary :path (:lineNumber line) :diff) (ghostline-entry-event entry))
               (`(,mark ,face) (pcase status
                                 ('nil '("●" warning))
                                 ("ok" '("✓" success))
                                 ("error" '("✗" error))
                                 (_ '("⊘" shadow))))
               (start (point)))
    (insert (propertize mark 'face face) " " title)
    (when path
      (let ((file (expand-file-name (concat (file-remote-p default-directory) path))))
        (ghostline-markdown-link (+ start 2) (point) (lambda () (ghostline-markdown-visit file line)))))
    (when (member status '("rejected" "cancelled"))
      (insert "  " (propertize status 'face 'warning)))
    (cond ((member summary '(nil "")))
          ((string-match "\\`\\(\\+[0-9]+\\) \\(−[0-9]+\\)\\(.*\\)" summary)
           (insert "  " (propertize (match-string 1 summary) 'face 'success)
                   " " (propertize (match-string 2 summary) 'face 'error)
                   (propertize (substring summary (match-end 2)) 'face 'shadow)))
          (t (insert "  " (propertize summary 'face (if (equal status "error") 'error 'shadow)))))
    (put-text-property start (point) 'wrap-prefix "  ")
    (ghostline-transcript--insert-folded (ghostline-transcript--output entry) 'shadow)
    (when (and diff (ghostline-entry-unfolded entry))
      (ghostline-transcript--insert-folded
       (substring (ghostline-markdown-highlight diff #'diff-mode) (string-match-p "^@@" diff)) 'fixed-pitch))))

(defun ghostline-transcript--insert (entry)
  "Insert ENTRY, which is not an answer, without its last newline."
  (pcase-let (((map :type :text :line :level :status :mode :steps) (ghostline-entry-event entry)))
    (pcase type
      ((or "tool_call" "tool_result") (ghostline-transcript--insert-call entry))
      ("thinking"
       (insert (propertize (if (ghostline-entry-unfolded entry) "▾ Thinking" "▸ Thinking") 'face 'shadow))
       (when (ghostline-entry-unfolded entry)
         (ghostline-transcript--insert-folded (ghostline-entry-text entry) '(italic shadow))))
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
           (insert (propertize line 'face (pcase (or level status type)
                                            ((or "error" "failed") 'error)
                                            ((or "warning" "limit" "retry") 'warning)
                                            ((or "done" "cancelled") 'shadow))))
           (ghostline-markdown-link-paths start (point)))))))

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
    (ghostline-transcript--insert entry)
    (ghostline-transcript--seal entry start start)))

(defun ghostline-transcript--append (entry text)
  "Add TEXT to the answer ENTRY.  Its last newlines wait until more follows."
  (let* ((whole (concat (ghostline-entry-text entry) text))
         (shown (string-trim-right whole "\n+"))
         (overlay (ghostline-entry-overlay entry))
         (start (overlay-start overlay))
         (unfinished (+ start (ghostline-entry-drawn entry))))
    (goto-char (1- (overlay-end overlay)))
    (insert (if (= start (point)) (string-trim-left shown "\n+") shown))
    (setf (ghostline-entry-text entry) (substring whole (length shown)))
    (ghostline-transcript--seal entry start unfinished)
    (setf (ghostline-entry-drawn entry) (- (ghostline-markdown-draw unfinished (1+ (point))) start))))

(defun ghostline-transcript-draw (event)
  "Draw EVENT in the current buffer's transcript, leaving point there."
  (pcase-let* (((map :type :text :line (:callId id) (:parent parent-id)) event)
               (parent (gethash parent-id ghostline-transcript--calls ghostline-transcript--root))
               (call (gethash id ghostline-transcript--calls)))
    (pcase type
      ("text"
       (when-let* ((entry (or (ghostline-transcript--streaming parent '("text"))
                              (unless (string-blank-p text) (ghostline-transcript--add parent event)))))
         (ghostline-transcript--append entry text)))
      ("thinking"
       (let ((entry (or (ghostline-transcript--streaming parent '("thinking"))
                        (ghostline-transcript--add parent event))))
         (cl-callf concat (ghostline-entry-text entry) text)
         (ghostline-transcript--redraw entry)))
      ((or "tool_call" "tool_result")
       (when (or (not call) (equal type "tool_call"))
         (setq call (puthash id (ghostline-transcript--add parent event) ghostline-transcript--calls)))
       (setf (ghostline-entry-event call) event)
       (ghostline-transcript--redraw call))
      ("tool_output"
       (when call
         (setf (ghostline-entry-text call)
               (string-limit (concat (ghostline-entry-text call) text) ghostline-transcript--output-limit t))
         (ghostline-transcript--redraw call)))
      ("usage"
       (cl-loop for entry in (ghostline-entry-children parent)
                until (ghostline-entry-finished entry)
                do (setf (ghostline-entry-finished entry) t)))
      (_
       (pcase type
         ("retry" (while-let ((void (ghostline-transcript--streaming parent '("text" "thinking"))))
                    (ghostline-transcript--remove parent void)))
         ("steps" (when-let* ((old (cl-find type (ghostline-entry-children parent)
                                            :key #'ghostline-transcript--type :test #'equal)))
                    (ghostline-transcript--remove parent old))))
       (unless (member line '(nil ""))
         (ghostline-transcript--redraw (ghostline-transcript--add parent event)))))))

(defun ghostline-transcript-toggle (position)
  "Fold or unfold the entry at POSITION.  Return its start, or nil if it cannot."
  (let ((entry (get-char-property position 'ghostline-entry)))
    (when (member (ghostline-transcript--type entry) '("thinking" "tool_call" "tool_result"))
      (cl-callf not (ghostline-entry-unfolded entry))
      (ghostline-transcript--redraw entry)
      (overlay-start (ghostline-entry-overlay entry)))))

(provide 'ghostline-transcript)
;;; ghostline-transcript.el ends here
