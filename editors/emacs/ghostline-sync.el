;;; ghostline-sync.el --- Tell the server what the buffers hold  -*- lexical-binding: t; -*-

;;; Commentary:

;; One function, `ghostline-sync-flush', compares the buffers with what the
;; server was told.  Opening, typing, renaming and killing all show up in
;; that comparison, so nothing runs on a keystroke.

;;; Code:

(require 'ghostline-workspace)

(defcustom ghostline-max-buffer-size (* 10 1024 1024)
  "The size in characters of the largest buffer that Ghostline sees and edits."
  :type 'natnum
  :group 'ghostline)

(cl-defstruct (ghostline-document (:constructor ghostline-sync--document) (:copier nil))
  "What the server was last told about a buffer."
  file uri tick version diagnostics)

(defvar ghostline-sync--version 0
  "The last version given out.  None is used twice, even after a reopening.")

(defvar-local ghostline-sync--scan nil
  "A modification tick, and whether the buffer was all Unicode then.")

(defun ghostline-sync-text ()
  "Return the whole text of the current buffer."
  (save-restriction
    (widen)
    (buffer-substring-no-properties (point-min) (point-max))))

(defun ghostline-sync-position (point)
  "Return POINT as an LSP position, counted in code points."
  (save-excursion
    (save-restriction
      (widen)
      (goto-char point)
      (list :line (1- (line-number-at-pos)) :character (- (point) (pos-bol))))))

(defun ghostline-sync-point (position)
  "Return the place of the LSP POSITION in the widened current buffer."
  (save-excursion
    (goto-char (point-min))
    (forward-line (plist-get position :line))
    (min (+ (point) (plist-get position :character)) (pos-eol))))

(defun ghostline-sync-range (start end)
  "Return the LSP range from START to END."
  (list :start (ghostline-sync-position start) :end (ghostline-sync-position end)))

(defun ghostline-sync--unicode-p ()
  "Return non-nil if the current buffer has no undecoded bytes."
  (unless (eql (car ghostline-sync--scan) (buffer-chars-modified-tick))
    (setq ghostline-sync--scan
          (cons (buffer-chars-modified-tick)
                (let ((case-fold-search nil))
                  (not (string-match-p "[^\0-\ud7ff\ue000-\U0010ffff]" (ghostline-sync-text)))))))
  (cdr ghostline-sync--scan))

(defun ghostline-sync-obstacle ()
  "Return why the current file buffer cannot be attached, or nil."
  (cond ((> (buffer-size) ghostline-max-buffer-size) "is larger than ghostline-max-buffer-size")
        ((eq (find-file-name-handler buffer-file-name 'write-region) 'epa-file-handler) "is encrypted")
        ((not (ghostline-sync--unicode-p)) "holds bytes that are not text")))

(defun ghostline-sync-file (&optional buffer)
  "Return the true name of the file of BUFFER, or nil if it has none or is dead."
  (setq buffer (or buffer (current-buffer)))
  (when (and (buffer-live-p buffer) (buffer-file-name buffer))
    (expand-file-name (or (buffer-local-value 'buffer-file-truename buffer) (buffer-file-name buffer)))))

(defun ghostline-sync-document (workspace &optional buffer)
  "Return the document in WORKSPACE of BUFFER, if it is attached."
  (gethash (or buffer (current-buffer)) (ghostline-workspace-documents workspace)))

(defun ghostline-sync--advance (document)
  "Give DOCUMENT a version for the current text, and return its identifier."
  (setf (ghostline-document-tick document) (buffer-chars-modified-tick)
        (ghostline-document-version document) (cl-incf ghostline-sync--version))
  (list :uri (ghostline-document-uri document) :version (ghostline-document-version document)))

(defun ghostline-sync--open (workspace)
  "Attach the current buffer to WORKSPACE."
  (let* ((file (ghostline-sync-file))
         (document (ghostline-sync--document :file file :uri (ghostline-workspace-uri file)))
         (language (replace-regexp-in-string "\\(-ts\\)?-mode\\'" "" (symbol-name major-mode))))
    (puthash (current-buffer) document (ghostline-workspace-documents workspace))
    (ghostline-workspace-notify
     workspace 'textDocument/didOpen
     `(:textDocument (,@(ghostline-sync--advance document)
                      :languageId ,language :text ,(ghostline-sync-text))))))

(defun ghostline-sync--close (workspace buffer)
  "Detach BUFFER, which may be dead, from WORKSPACE."
  (when-let* ((document (ghostline-sync-document workspace buffer)))
    (remhash buffer (ghostline-workspace-documents workspace))
    (ghostline-workspace-notify workspace 'textDocument/didClose
                                `(:textDocument (:uri ,(ghostline-document-uri document))))))

(defun ghostline-sync-buffer (workspace)
  "Attach the current buffer to WORKSPACE, or send its unsent text.
Return its document, or nil if it cannot be attached."
  (let ((document (ghostline-sync-document workspace)))
    (cond ((or (not buffer-file-name) (ghostline-sync-obstacle))
           (ghostline-sync--close workspace (current-buffer)))
          ((not document) (ghostline-sync--open workspace))
          ((not (eql (ghostline-document-tick document) (buffer-chars-modified-tick)))
           (ghostline-workspace-notify
            workspace 'textDocument/didChange
            (list :textDocument (ghostline-sync--advance document)
                  :contentChanges (vector (list :text (ghostline-sync-text))))))))
  (ghostline-sync-document workspace))

(defun ghostline-sync-flush (workspace)
  "Bring the server of WORKSPACE up to date with every buffer."
  (when (ghostline-workspace-ready workspace)
    ;; Close first: a new buffer may visit the file of a dead one.
    (maphash (lambda (buffer document)
               (unless (equal (ghostline-sync-file buffer) (ghostline-document-file document))
                 (ghostline-sync--close workspace buffer)))
             (ghostline-workspace-documents workspace))
    (dolist (buffer (buffer-list))
      (when-let* ((file (ghostline-sync-file buffer))
                  ((or (ghostline-sync-document workspace buffer) (ghostline-workspace-holds-p workspace file))))
        (with-current-buffer buffer
          (ghostline-sync-buffer workspace))))))

(defun ghostline-sync--reload ()
  "Revert the current buffer if it is unmodified and its file has changed."
  (when (and buffer-file-name
             (not (buffer-modified-p))
             (not (verify-visited-file-modtime))
             (file-readable-p buffer-file-name))
    (let ((buffer-read-only buffer-read-only))
      (revert-buffer 'ignore-auto 'no-confirm 'preserve-modes))))

(defmacro ghostline-sync-unasked (&rest body)
  "Run BODY quietly.  A prompt, which would take the user's keys, is an error."
  (declare (indent 0) (debug t))
  `(let ((inhibit-interaction t)
         (inhibit-message t)
         (deactivate-mark deactivate-mark))
     ,@body))

(defun ghostline-sync--find (file)
  "Return a new buffer that visits FILE."
  (with-current-buffer (find-file-noselect file 'no-warning)
    ;; Emacs takes a file for read-only if its folder is yet to be made.
    (unless (file-exists-p file)
      (setq buffer-read-only nil))
    (current-buffer)))

(defun ghostline-sync-visit (workspace uri)
  "Return an up-to-date buffer for URI, attached to WORKSPACE if it can be."
  (let ((file (ghostline-workspace-file workspace uri))
        (enable-local-variables (and enable-local-variables :safe)))
    (ghostline-sync-unasked
      (with-current-buffer (or (find-buffer-visiting file) (ghostline-sync--find file))
        (ghostline-sync--reload)
        (ghostline-sync-flush workspace)
        (ghostline-sync-buffer workspace)
        (current-buffer)))))

(defun ghostline-sync-refresh (workspace)
  "Reload the buffers of WORKSPACE that the disk has overtaken, and flush."
  (ghostline-sync-flush workspace)
  (dolist (buffer (hash-table-keys (ghostline-workspace-documents workspace)))
    (with-current-buffer buffer
      (with-demoted-errors "Ghostline could not reload a buffer: %S"
        (ghostline-sync-unasked (ghostline-sync--reload))))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/sync)) params)
  "Load the files that PARAMS name, and bring WORKSPACE up to date."
  (ghostline-sync-refresh workspace)
  (seq-doseq (uri (plist-get params :uris))
    (with-demoted-errors "Ghostline could not open a file: %S"
      (ghostline-sync-visit workspace uri)))
  nil)

(defun ghostline-sync--saved ()
  "Tell the servers that the current buffer was saved."
  (dolist (workspace ghostline-workspaces)
    (ghostline-sync-flush workspace)
    (when-let* ((document (ghostline-sync-document workspace)))
      (ghostline-workspace-notify workspace 'textDocument/didSave
                                  `(:textDocument (:uri ,(ghostline-document-uri document)))))))

(defun ghostline-sync--reverted ()
  "Open the current buffer anew, so that the servers know it matches the disk."
  (dolist (workspace ghostline-workspaces)
    (when (ghostline-sync-document workspace)
      (ghostline-sync--close workspace (current-buffer))
      (ghostline-sync-buffer workspace))))

(defun ghostline-sync--flush-all ()
  "Flush every workspace."
  (mapc #'ghostline-sync-flush ghostline-workspaces))

(defun ghostline-sync-watch ()
  "Watch the buffers if any server is ready, and otherwise stop watching."
  (let ((wanted (cl-some #'ghostline-workspace-ready ghostline-workspaces)))
    (funcall (if wanted #'add-hook #'remove-hook) 'after-save-hook #'ghostline-sync--saved)
    (funcall (if wanted #'add-hook #'remove-hook) 'after-revert-hook #'ghostline-sync--reverted)
    (cancel-function-timers #'ghostline-sync--flush-all)
    (when wanted
      (run-with-idle-timer 0.3 'repeat #'ghostline-sync--flush-all))))

(provide 'ghostline-sync)
;;; ghostline-sync.el ends here
