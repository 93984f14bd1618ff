;;; ghostline-next-edit.el --- Carry on what the user began  -*- lexical-binding: t; -*-

;;; Commentary:

;; The server suggests the edit that follows the user's last one.  It is drawn
;; like a pending hunk, but is not in the buffer until the user takes it.

;;; Code:

(require 'ghostline-connection)
(require 'ghostline-marks)
(require 'map)

(defvar-local ghostline-next-edit--overlay nil
  "The overlay on the lines that would be replaced, or nil.")

(defvar-local ghostline-next-edit--parts nil
  "The suggestion's other overlays.  The first names the keys.")

(defvar-keymap ghostline-next-edit-map
  :doc "The keys that apply while a next edit shows."
  "M-G" #'ghostline-next-edit-go
  "M-T" #'ghostline-next-edit-take
  "C-g" #'ghostline-next-edit-dismiss)

(add-to-list 'minor-mode-map-alist (cons 'ghostline-next-edit--overlay ghostline-next-edit-map))

(defun ghostline-next-edit--clear (&rest _)
  "Take the suggestion off the screen."
  (mapc #'delete-overlay (delq nil (cons ghostline-next-edit--overlay ghostline-next-edit--parts)))
  (setq ghostline-next-edit--overlay nil ghostline-next-edit--parts nil)
  (remove-hook 'post-command-hook #'ghostline-next-edit--follow t)
  (remove-hook 'change-major-mode-hook #'ghostline-next-edit--clear t))

(defun ghostline-next-edit--follow ()
  "Keep the hint beside point, or drop the suggestion if the text has changed."
  (when-let* ((overlay ghostline-next-edit--overlay))
    (if (eql (overlay-get overlay 'ghostline-tick) (buffer-chars-modified-tick))
        (move-overlay (car ghostline-next-edit--parts) (pos-eol) (pos-eol))
      (ghostline-next-edit--clear))))

(defun ghostline-next-edit--draw (start count lines)
  "Show that LINES would replace COUNT lines from line START."
  (goto-char (ghostline-sync-point (list :line start :character 0)))
  (let ((overlay (make-overlay (point) (pos-bol (1+ count))))
        (hint (make-overlay (point) (point)))
        (added (mapcar (lambda (line) (propertize (concat line "\n") 'face '(ghostline-added default))) lines))
        (keys (substitute-command-keys
               (format "  Next edit, line %d: \\<ghostline-next-edit-map>\\[ghostline-next-edit-go] go  \
\\[ghostline-next-edit-take] take" (1+ start)))))
    (dolist (line (and (length= lines count) added))
      (pcase-let* ((`(,from ,old-to ,new-to)
                    (ghostline-marks--difference (buffer-substring-no-properties (point) (pos-eol))
                                                 (substring-no-properties line 0 -1)))
                   (words (make-overlay (+ (point) from) (+ (point) old-to))))
        (add-face-text-property from new-to 'diff-refine-added nil line)
        (overlay-put words 'face 'diff-refine-removed)
        (push words ghostline-next-edit--parts))
      (forward-line))
    (goto-char (overlay-end overlay))
    (overlay-put overlay 'after-string (apply #'concat (and (not (bolp)) "\n") added))
    (overlay-put overlay 'face 'ghostline-removed)
    (overlay-put overlay 'priority -60)
    (overlay-put overlay 'ghostline-text (mapconcat #'substring-no-properties added))
    (overlay-put overlay 'ghostline-tick (buffer-chars-modified-tick))
    (add-face-text-property 0 (length keys) 'shadow 'append keys)
    (put-text-property 0 1 'cursor t keys)
    (overlay-put hint 'after-string keys)
    (overlay-put hint 'priority -60)
    (push hint ghostline-next-edit--parts)
    (setq ghostline-next-edit--overlay overlay)))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/nextEdit)) params)
  "Draw the edit in PARAMS, if the user is in the text of WORKSPACE that it is for."
  (with-current-buffer (window-buffer)
    (pcase-let (((map :version :start :count :lines) params)
                (document (ghostline-sync-document workspace)))
      ;; No two buffers share a version.
      (when (and document (eql version (ghostline-document-version document))
                 (eql (ghostline-document-tick document) (buffer-chars-modified-tick)))
        (ghostline-next-edit--clear)
        (save-excursion (save-restriction (widen) (ghostline-next-edit--draw start count (append lines nil))))
        (overlay-put ghostline-next-edit--overlay 'ghostline-workspace workspace)
        (add-hook 'post-command-hook #'ghostline-next-edit--follow nil t)
        (add-hook 'change-major-mode-hook #'ghostline-next-edit--clear nil t)
        (ghostline-next-edit--follow)))))

(defun ghostline-next-edit--current ()
  "Return the suggestion's overlay, or signal an error."
  (ghostline-next-edit--follow)
  (or ghostline-next-edit--overlay (user-error "No next edit is suggested here")))

(defun ghostline-next-edit-go ()
  "Go to the suggested next edit."
  (interactive)
  (let ((overlay (ghostline-next-edit--current)))
    (unless (<= (point-min) (overlay-start overlay) (overlay-end overlay) (point-max))
      (widen))
    (push-mark nil 'quiet)
    (goto-char (overlay-start overlay))
    (back-to-indentation)))

(defun ghostline-next-edit-take ()
  "Make the suggested next edit.  If it is out of sight, go there first."
  (interactive "*")
  (let ((overlay (ghostline-next-edit--current)))
    (if (not (pos-visible-in-window-p (overlay-start overlay)))
        (ghostline-next-edit-go)
      (save-restriction
        (widen)
        (let* ((start (overlay-start overlay))
               (text (concat (and (not (memq (char-before start) '(nil ?\n))) "\n")
                             (overlay-get overlay 'ghostline-text))))
          (replace-region-contents start (overlay-end overlay) (lambda () text))))
      (ghostline-next-edit--clear))))

(defun ghostline-next-edit-dismiss ()
  "Turn down the suggested next edit, and quit."
  (interactive)
  (let ((workspace (overlay-get (ghostline-next-edit--current) 'ghostline-workspace)))
    (ghostline-next-edit--clear)
    (when (ghostline-workspace-ready workspace)
      (ghostline-connection-execute workspace "ghostline.nextEdit.dismiss" nil)))
  (keyboard-quit))

(defun ghostline-finish ()
  "Have the agent carry your latest edits through the project."
  (interactive)
  (let ((workspace (ghostline-workspace-here))
        (file (ghostline-sync-file (buffer-base-buffer))))
    (ghostline-connection-execute
     workspace "ghostline.finish"
     (list :uri (and file (ghostline-workspace-uri file)) :sessionId (ghostline-workspace-session workspace)))))

(provide 'ghostline-next-edit)
;;; ghostline-next-edit.el ends here
