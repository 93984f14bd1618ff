;;; ghostline-edit.el --- Apply and save the agent's edits  -*- lexical-binding: t; -*-

;;; Commentary:

;; An edit applies only to the text that it was made for, as one undo step,
;; without moving point or asking anything.  When it is refused, the server
;; merges again or tells the model why.

;;; Code:

(require 'ghostline-sync)

(defun ghostline-edit--replace (start end text)
  "Replace START to END with TEXT, leaving markers on the characters that stay."
  (if (and (= start end) (< end (point-max)))
      (save-excursion
        (goto-char start)
        (insert-before-markers text))
    (save-excursion
      (replace-region-contents start end (lambda () text) 0.5))))

(defun ghostline-edit--adopt-line-ends (text)
  "Return TEXT as the current buffer should hold it.
A buffer with no line end yet is saved with CRLF from now on if TEXT has
only those.  It would otherwise show each CR, or save it twice."
  (if (and (string-search "\r\n" text)
           (not (string-match-p "\\(\\`\\|[^\r]\\)\n" text))
           (save-excursion (goto-char (point-min)) (not (search-forward "\n" nil t))))
      (progn (set-buffer-file-coding-system 'dos nil 'no-modification)
             (string-replace "\r\n" "\n" text))
    text))

(defun ghostline-edit--apply (edits)
  "Apply the LSP text EDITS to the current buffer, as one undo step."
  (save-restriction
    (widen)
    (let ((spans (seq-map (lambda (edit)
                            (let ((range (plist-get edit :range)))
                              (list (ghostline-sync-point (plist-get range :start))
                                    (ghostline-sync-point (plist-get range :end))
                                    (ghostline-edit--adopt-line-ends (plist-get edit :newText)))))
                          edits)))
      (undo-boundary)
      (with-undo-amalgamate
        (atomic-change-group
          (dolist (span (nreverse (sort spans #'car-less-than-car)))
            (apply #'ghostline-edit--replace span))))
      (undo-boundary)))
  ;; Repeating a typing command would remove that boundary, and repeating
  ;; `undo' would work on positions from before the edit.
  (unless (memq last-command '(next-line previous-line kill-region))
    (setq last-command 'ghostline-edit)))

(defun ghostline-edit--current-p (document version)
  "Return non-nil if the current buffer is still at VERSION of DOCUMENT."
  (and document
       (eql (ghostline-document-tick document) (buffer-chars-modified-tick))
       (memql version (list nil (ghostline-document-version document)))))

(defun ghostline-edit--formatting-p ()
  "Return non-nil if a formatter may be at work on the current buffer.
Edits arrive while Emacs waits for one, and its result would then land
on the wrong text."
  (and (eq (current-buffer) (window-buffer))
       (or (backtrace-frame 0 'basic-save-buffer) (backtrace-frame 0 'eglot-format))))

(defun ghostline-edit--text (workspace change)
  "Apply CHANGE, an LSP text document edit, in WORKSPACE."
  (let ((identifier (plist-get change :textDocument)))
    (with-current-buffer (ghostline-sync-visit workspace (plist-get identifier :uri))
      (let ((document (ghostline-sync-document workspace)))
        (cond ((not document) (error "The buffer %s" (ghostline-sync-obstacle)))
              (buffer-read-only (error "The buffer is read-only"))
              ((ghostline-edit--formatting-p) (error "The buffer is being formatted; try again"))
              ((not (ghostline-edit--current-p document (plist-get identifier :version)))
               (error "The buffer has changed"))))
      (let ((was-modified (buffer-modified-p)))
        (ghostline-edit--apply (plist-get change :edits))
        ;; A lock file beside each pending file would show up in `git add', and break some tools.
        (unless was-modified
          (unlock-buffer))))))

(defun ghostline-edit--buffers-under (file)
  "Return the buffers that visit FILE, or a file in it if it is a folder."
  (seq-filter (lambda (buffer)
                (when-let* ((name (ghostline-sync-file buffer)))
                  (string-prefix-p (concat file "/") (concat name "/"))))
              (buffer-list)))

(defun ghostline-edit--rename (workspace change)
  "Move the file of WORKSPACE in CHANGE, and its buffer."
  (let* ((old (ghostline-workspace-file workspace (plist-get change :oldUri)))
         (new (ghostline-workspace-file workspace (plist-get change :newUri)))
         (buffers (ghostline-edit--buffers-under old)))
    (when (or (file-exists-p old) (not buffers))
      (rename-file old new))
    (dolist (buffer buffers)
      (with-current-buffer buffer
        (let ((name (concat new (substring (ghostline-sync-file) (length old)))))
          ;; A command's move leaves a buffer on the old name.
          (when-let* ((leftover (get-file-buffer name))
                      ((not (buffer-modified-p leftover))))
            (dolist (window (get-buffer-window-list leftover nil t))
              (set-window-buffer window buffer))
            (kill-buffer leftover))
          (set-visited-file-name name 'no-query 'along-with-file))))))

(defun ghostline-edit--delete (workspace change)
  "Delete the file of WORKSPACE in CHANGE, and kill its buffer."
  (let* ((file (ghostline-workspace-file workspace (plist-get change :uri)))
         (buffers (ghostline-edit--buffers-under file)))
    (dolist (buffer (seq-filter #'buffer-modified-p buffers))
      (with-current-buffer buffer
        (unless (ghostline-edit--current-p (ghostline-sync-document workspace) nil)
          (error "The buffer has changed"))))
    (if (eq (file-attribute-type (file-attributes file)) t)
        (delete-directory file (ghostline-true-p (plist-get (plist-get change :options) :recursive)))
      (delete-file file))
    (dolist (buffer buffers)
      (with-current-buffer buffer
        (set-buffer-modified-p nil)
        (kill-buffer)))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'workspace/applyEdit)) params)
  "Apply the edit in PARAMS to WORKSPACE, or say why not."
  (prog1 (condition-case failure
             (ghostline-sync-unasked
               (seq-doseq (change (plist-get (plist-get params :edit) :documentChanges))
                 (pcase-exhaustive (plist-get change :kind)
                   ('nil (ghostline-edit--text workspace change))
                   ("rename" (ghostline-edit--rename workspace change))
                   ("delete" (ghostline-edit--delete workspace change))))
               '(:applied t))
           (inhibited-interaction
            '(:applied :json-false :failureReason "Emacs has to ask first: is the file open in another Emacs?"))
           (error (list :applied :json-false :failureReason (error-message-string failure))))
    (ghostline-sync-flush workspace)))

(defun ghostline-edit--save (workspace identifier)
  "Save the document of WORKSPACE with IDENTIFIER, if it is still at that version.
Return non-nil if the disk now has it."
  (with-current-buffer (ghostline-sync-visit workspace (plist-get identifier :uri))
    (when-let* ((document (ghostline-sync-document workspace))
                ((ghostline-edit--current-p document (plist-get identifier :version)))
                ((verify-visited-file-modtime)))
      ;; No formatter: the model would have to learn the file again.
      (let ((before-save-hook nil)
            (require-final-newline nil))
        (ghostline-sync-unasked (save-buffer)))
      (not (buffer-modified-p)))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/save)) params)
  "Save the documents of WORKSPACE that PARAMS name, and list those saved."
  (list :saved (cl-loop for identifier across (plist-get params :documents)
                        when (with-demoted-errors "Ghostline could not save a file: %S"
                               (ghostline-edit--save workspace identifier))
                        collect (plist-get identifier :uri) into saved
                        finally return (vconcat saved))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'window/showDocument)) params)
  "Show the file of WORKSPACE that PARAMS name."
  (let ((file-p (string-prefix-p "file://" (plist-get params :uri))))
    (when file-p
      (funcall (if (ghostline-true-p (plist-get params :takeFocus)) #'pop-to-buffer #'display-buffer)
               (ghostline-sync-visit workspace (plist-get params :uri))))
    (list :success (ghostline-boolean file-p))))

(provide 'ghostline-edit)
;;; ghostline-edit.el ends here
