;;; ghostline-hunks.el --- Keep or reject pending hunks  -*- lexical-binding: t; -*-

;;; Commentary:

;; The agent's edits are in the buffer at once, and stay pending until the
;; user keeps or rejects them.  The server owns the hunks: these commands only
;; tell it where point is.

;;; Code:

(require 'ghostline-connection)
(require 'ghostline-marks)
(require 'map)

(defcustom ghostline-hunks-file (locate-user-emacs-file "ghostline-hunks.eld")
  "Where the projects with pending hunks are noted, or nil for nowhere.
Visiting a file of one starts its server, so the hunks show after a restart."
  :type '(choice file (const :tag "Nowhere" nil))
  :group 'ghostline)

;;;; In the file

(defvar-keymap ghostline-hunks-mode-map
  "M-K" #'ghostline-keep-hunk
  "M-R" #'ghostline-reject-hunk
  "M-W" #'ghostline-reject-hunk-with-reason
  "M-N" #'ghostline-next-hunk
  "M-P" #'ghostline-previous-hunk)

(defvar-local ghostline-hunks--hint nil
  "The overlay that names the keys beside the hunk at point.")

(put 'ghostline-hunks--hint 'permanent-local t)

(defun ghostline-hunks--room (start width)
  "Return the first of a few line ends from START with WIDTH columns after it."
  (save-excursion
    (goto-char start)
    (cl-loop repeat 4
             do (end-of-line)
             when (< (+ (current-column) width) (window-max-chars-per-line)) return (point)
             do (forward-line))))

(defun ghostline-hunks--show-hint ()
  "Name the keys beside the hunk at point, but not while the user types."
  (when ghostline-hunks--hint
    (delete-overlay ghostline-hunks--hint))
  (when-let* (((not (eq (or this-command last-command) 'self-insert-command)))
              (hunk (ghostline-marks-at-point))
              (hint (substitute-command-keys
                     "  \\<ghostline-hunks-mode-map>\\[ghostline-keep-hunk] keep  \\[ghostline-reject-hunk] reject"))
              ;; A hint that wrapped would move the text at each step.
              (end (ghostline-hunks--room (overlay-start hunk) (string-width hint))))
    (setq ghostline-hunks--hint (make-overlay end end nil t t))
    (add-face-text-property 0 (length hint) 'shadow 'append hint)
    (when (< end (overlay-end hunk))
      (add-face-text-property 0 (length hint) 'ghostline-added 'append hint))
    (put-text-property 0 1 'cursor t hint)
    (overlay-put ghostline-hunks--hint 'after-string hint)))

(define-minor-mode ghostline-hunks-mode
  "On in a buffer that has pending hunks.

\\{ghostline-hunks-mode-map}"
  :interactive nil
  (if ghostline-hunks-mode
      (add-hook 'post-command-hook #'ghostline-hunks--show-hint nil t)
    (remove-hook 'post-command-hook #'ghostline-hunks--show-hint t)))

(defvar-local ghostline-hunks--workspace nil
  "The workspace whose hunks this buffer shows.")

(defun ghostline-hunks--draw (workspace hunks)
  "Show HUNKS of WORKSPACE in the current buffer."
  (ghostline-marks-draw hunks)
  (setq ghostline-hunks--workspace (and hunks workspace))
  (unless (eq ghostline-hunks-mode (consp hunks))
    (ghostline-hunks-mode (if hunks 1 -1)))
  (ghostline-hunks--show-hint))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/hunks)) params)
  "Draw the hunks in PARAMS, if WORKSPACE has a buffer with the text they are for."
  (pcase-let* (((map :uri :version :hunks) params)
               (file (ghostline-workspace-file workspace uri)))
    (maphash (lambda (buffer document)
               (when (and (buffer-live-p buffer) (equal file (ghostline-document-file document)))
                 (with-current-buffer buffer
                   ;; A list for older text is followed by another.
                   (when (or (seq-empty-p hunks)
                             (and (memql version (list nil (ghostline-document-version document)))
                                  (eql (ghostline-document-tick document) (buffer-chars-modified-tick))))
                     (ghostline-hunks--draw
                      workspace (seq-filter (lambda (hunk) (equal (plist-get hunk :kind) "text")) hunks))))))
             (ghostline-workspace-documents workspace))))

(defun ghostline-hunks--lost (workspace _complaint)
  "Take the hunks of WORKSPACE off the screen, since they would go stale."
  (dolist (buffer (buffer-list))
    (when (eq workspace (buffer-local-value 'ghostline-hunks--workspace buffer))
      (with-current-buffer buffer
        (ghostline-hunks--draw workspace nil)))))

(add-hook 'ghostline-connection-lost-functions #'ghostline-hunks--lost)

;;;; Commands

(defun ghostline-hunks--workspace ()
  "Return the workspace that a command about hunks is for."
  (or ghostline-hunks--workspace (ghostline-workspace-here)))

(defun ghostline-hunks--here (&optional anywhere)
  "Return the :uri and :line at point, or the :uri under it in the list.
Outside a file, signal an error, or with ANYWHERE return nil."
  (if-let* ((file (ghostline-sync-file (buffer-base-buffer))))
      (list :uri (ghostline-workspace-uri file) :line (1- (line-number-at-pos nil 'absolute)))
    (cond ((and (derived-mode-p 'ghostline-hunks-list-mode) (tabulated-list-get-id))
           (list :uri (plist-get (tabulated-list-get-id) :uri)))
          ((not anywhere) (user-error "Point is not in a file")))))

(defun ghostline-hunks--send (command &optional argument)
  "Have the server run COMMAND on ARGUMENT, and echo its answer."
  (ghostline-connection-execute-now (ghostline-hunks--workspace) command argument
                                    (lambda (result) (message "%s" (plist-get result :text)))))

(defun ghostline-keep-hunk ()
  "Keep the hunk at point."
  (interactive)
  (ghostline-hunks--send "ghostline.hunks.keep" (ghostline-hunks--here)))

(defun ghostline-reject-hunk (&optional reason)
  "Reject the hunk at point, perhaps for a REASON.  What you typed in it stays."
  (interactive)
  (ghostline-hunks--send "ghostline.hunks.reject" `(,@(ghostline-hunks--here) :reason ,reason)))

(defun ghostline-reject-hunk-with-reason (reason)
  "Reject the hunk at point, and tell the model the REASON."
  (interactive "sTell the model why: ")
  (ghostline-reject-hunk reason))

(defun ghostline-keep-file ()
  "Keep every hunk of this file."
  (interactive)
  (ghostline-hunks--send "ghostline.hunks.keep" (take 2 (ghostline-hunks--here))))

(defun ghostline-reject-file ()
  "Reject every hunk of this file."
  (interactive)
  (ghostline-hunks--send "ghostline.hunks.reject" (take 2 (ghostline-hunks--here))))

(defun ghostline-keep-all ()
  "Keep every hunk of every file."
  (interactive)
  (ghostline-hunks--send "ghostline.hunks.keep"))

(defun ghostline-reject-all ()
  "Reject every hunk of every file."
  (interactive)
  (ghostline-hunks--send "ghostline.hunks.reject"))

(defun ghostline-take-back ()
  "Take back the last keep or reject."
  (interactive)
  (ghostline-hunks--send "ghostline.hunks.undo"))

(defun ghostline-comment (text)
  "Tell the model TEXT about this line, at its next step or with the next prompt."
  (interactive "sComment on this line: ")
  (ghostline-hunks--send "ghostline.comment" (map-merge 'plist `(:line 0 :text ,text) (ghostline-hunks--here))))

(defun ghostline-hunks--visit (workspace hunk)
  "Go to HUNK of WORKSPACE: in this window, if that has a file."
  (let ((buffer (find-file-noselect (ghostline-workspace-file workspace (plist-get hunk :uri)))))
    (if (buffer-file-name (buffer-base-buffer))
        (pop-to-buffer-same-window buffer)
      (pop-to-buffer buffer '((display-buffer-reuse-window display-buffer-use-some-window)
                              (inhibit-same-window . t))))
    (let ((place (save-restriction (widen) (ghostline-sync-point `(:line ,(plist-get hunk :start) :character 0)))))
      (unless (<= (point-min) place (point-max))
        (widen))
      (goto-char place))
    (ghostline-sync-flush workspace)))

(defun ghostline-next-hunk (&optional backward)
  "Go to the next pending hunk, in any file, or with BACKWARD to the previous."
  (interactive)
  (let ((workspace (ghostline-hunks--workspace))
        (hunk 'unknown))
    (ghostline-connection-execute-now workspace "ghostline.hunks.next"
                                      `(,@(ghostline-hunks--here 'anywhere) :backward ,(and backward t))
                                      (lambda (result) (setq hunk result)))
    (cond ((eq hunk 'unknown) (message "Ghostline has not answered yet"))
          ((not hunk) (message "No hunks are pending"))
          ((equal (plist-get hunk :kind) "text") (ghostline-hunks--visit workspace hunk))
          (t (ghostline-list-hunks)))))

(defun ghostline-previous-hunk ()
  "Go to the previous pending hunk, in any file."
  (interactive)
  (ghostline-next-hunk 'backward))

;;;; The list

(defvar-keymap ghostline-hunks-list-mode-map
  "RET" #'ghostline-hunks-list-visit
  "a" #'ghostline-keep-file
  "r" #'ghostline-reject-file
  "A" #'ghostline-keep-all
  "R" #'ghostline-reject-all
  "u" #'ghostline-take-back)

(define-derived-mode ghostline-hunks-list-mode tabulated-list-mode "Ghostline hunks"
  "Major mode for the files that have pending hunks."
  :interactive nil
  (setq tabulated-list-format [("Pending" 9) ("File" 0)]
        mode-line-format " RET open  a keep  r reject  A/R all files  u take back  q close")
  (tabulated-list-init-header))

(defun ghostline-hunks-list-visit ()
  "Go to the first hunk of the file at point."
  (interactive nil ghostline-hunks-list-mode)
  (ghostline-hunks--visit ghostline-workspace (or (tabulated-list-get-id) (user-error "No file here"))))

(defun ghostline-hunks--fill-list (workspace hunks)
  "List the files of HUNKS, if WORKSPACE still has its list."
  (when (buffer-live-p (ghostline-workspace-list workspace))
    (with-current-buffer (ghostline-workspace-list workspace)
      (setq tabulated-list-entries
            (cl-loop for (uri first . others) in (seq-group-by (lambda (hunk) (plist-get hunk :uri)) hunks)
                     collect (list first (vector (cond ((not (equal (plist-get first :kind) "text")) (plist-get first :kind))
                                                       (others (format "%d hunks" (1+ (length others))))
                                                       (t "1 hunk"))
                                                 (file-relative-name (ghostline-workspace-file workspace uri))))))
      (let ((line (line-number-at-pos)))
        (tabulated-list-print)
        (forward-line (1- (min line (length tabulated-list-entries))))
        (dolist (window (get-buffer-window-list nil nil t))
          (set-window-point window (point)))))))

(defun ghostline-list-hunks ()
  "List the files that have pending hunks."
  (interactive)
  (let ((workspace (ghostline-hunks--workspace)))
    (unless (buffer-live-p (ghostline-workspace-list workspace))
      (setf (ghostline-workspace-list workspace)
            (ghostline-workspace-buffer workspace "ghostline hunks" #'ghostline-hunks-list-mode)))
    (ghostline-connection-execute-now workspace "ghostline.hunks.list" nil
                                      (apply-partially #'ghostline-hunks--fill-list workspace))
    (pop-to-buffer (ghostline-workspace-list workspace)
                   '((display-buffer-reuse-window display-buffer-at-bottom) (window-height . 0.25)))))

;;;; After a restart

(defun ghostline-hunks--noted ()
  "Return the roots in `ghostline-hunks-file'."
  (when (and ghostline-hunks-file (file-exists-p ghostline-hunks-file))
    (with-temp-buffer
      (insert-file-contents ghostline-hunks-file)
      (read (current-buffer)))))

(defun ghostline-hunks-wake ()
  "Start the server of the current buffer's project if it has pending hunks."
  (with-demoted-errors "Ghostline could not look for pending hunks: %S"
    (when-let* ((file (ghostline-sync-file))
                ((cl-some (lambda (root) (string-prefix-p root file)) (ghostline-hunks--noted)))
                (root (file-name-as-directory
                       (file-truename (if-let* ((project (project-current))) (project-root project) default-directory))))
                ((member root (ghostline-hunks--noted)))
                ((not (ghostline-workspace--too-wide-p root))))
      (ghostline-connection-start (ghostline-workspace-at root)))))

(cl-defmethod ghostline-handle :around (workspace (_method (eql 'ghostline/status)) _status)
  "Follow the count of the hunks of WORKSPACE, in its list and for the next Emacs."
  (let ((before (and (ghostline-workspace-status workspace) (ghostline-workspace-hunks workspace))))
    (cl-call-next-method)
    (unless (eql before (ghostline-workspace-hunks workspace))
      (when (buffer-live-p (ghostline-workspace-list workspace))
        (ghostline-connection-execute workspace "ghostline.hunks.list" nil nil
                                      (apply-partially #'ghostline-hunks--fill-list workspace)))
      (with-demoted-errors "Ghostline could not note its pending hunks: %S"
        (let* ((root (ghostline-workspace-root workspace))
               (noted (ghostline-hunks--noted))
               (pending (> (ghostline-workspace-hunks workspace) 0)))
          (when (and ghostline-hunks-file (xor pending (member root noted)))
            (with-temp-file ghostline-hunks-file
              (prin1 (if pending (cons root noted) (remove root noted)) (current-buffer) t))))))))

(provide 'ghostline-hunks)
;;; ghostline-hunks.el ends here
