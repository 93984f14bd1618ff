;;; ghostline-review.el --- Review a change hunk by hunk  -*- lexical-binding: t; -*-

;;; Commentary:

;; A review is a `diff-mode' buffer whose keys send a verdict on a hunk.  The
;; server collects the verdicts, and only the server changes the file.

;;; Code:

(require 'diff-mode)
(require 'ghostline-markdown)
(require 'ghostline-question)

(defvar-local ghostline-review--hunks nil
  "An overlay for each hunk, in order.")

(defvar-keymap ghostline-review-mode-map
  "a" #'ghostline-review-accept
  "r" #'ghostline-review-reject
  "w" #'ghostline-review-reject-with-reason
  "c" #'ghostline-review-reject-with-reason
  "A" #'ghostline-review-accept-all
  "R" #'ghostline-review-reject-all
  "!" #'ghostline-review-accept-run
  "n" #'ghostline-review-next
  "p" #'ghostline-review-previous
  "RET" #'ghostline-review-visit
  "q" #'ghostline-question-hide)

;; Without `diff-mode-map', whose commands would patch the file themselves.
(set-keymap-parent ghostline-review-mode-map special-mode-map)

(define-derived-mode ghostline-review-mode diff-mode "Ghostline review"
  "Major mode for a change that waits for your verdict."
  :interactive nil
  (setq buffer-read-only t
        minor-mode-overriding-map-alist nil
        ghostline-question-keys '(("a" "accept") ("r" "reject") ("w" "say why") ("A/R" "all")
                                  ("!" "whole run") ("n/p" "move") ("q" "later")))
  (setq-local diff-font-lock-syntax 'hunk-only
              diff-font-lock-prettify nil)
  ;; Colouring a hunk starts its language's mode, which may have remarks about a fragment.
  (add-function :around (local 'font-lock-fontify-region-function)
                (lambda (fontify &rest region)
                  (let ((inhibit-message t) (message-log-max nil))
                    (apply fontify region)))))

(defun ghostline-review--label (hunk &optional state)
  "Show the number of HUNK at its head, and the verdict in STATE."
  (pcase-let (((map :verdict :reason) state)
              (applied (ghostline-true-p (plist-get ghostline-question :applied))))
    (overlay-put hunk 'face (when (equal verdict "rejected") '(shadow default)))
    (overlay-put hunk 'before-string
                 (concat (propertize (format "%d/%d " (1+ (cl-position hunk ghostline-review--hunks))
                                             (length ghostline-review--hunks))
                                     'face 'bold)
                         (pcase verdict
                           ("accepted" (propertize (if applied "✓ keep " "✓ accepted ") 'face 'success))
                           ("rejected" (propertize (concat (if applied "✗ revert" "✗ rejected")
                                                           (unless (string-empty-p reason) (concat ": " reason)) " ")
                                                   'face 'error)))))))

(defun ghostline-review--file ()
  "Return the file under review."
  (ghostline-workspace-file ghostline-workspace (plist-get ghostline-question :uri)))

(defun ghostline-review--draw ()
  "Insert the hunks of this buffer's review."
  ;; Hidden, as the title names the file; `diff-mode' finds the language by it.
  (let ((name (string-replace "\n" " " (file-name-nondirectory (ghostline-review--file)))))
    (insert (format "--- %s\n+++ %s\n" name name))
    (overlay-put (make-overlay (point-min) (point)) 'invisible t))
  (setq ghostline-review--hunks
        (seq-map (lambda (hunk)
                   (let ((start (point)))
                     (insert (plist-get hunk :diff))
                     (unless (bolp) (insert "\n"))
                     (make-overlay start (point))))
                 (plist-get ghostline-question :hunks)))
  (mapc #'ghostline-review--label ghostline-review--hunks))

(defun ghostline-review--index ()
  "Return the index of the hunk at point."
  (or (cl-position-if (lambda (hunk) (<= (overlay-start hunk) (point))) ghostline-review--hunks :from-end t) 0))

(defun ghostline-review--go (hunk)
  "Move to HUNK, and scroll if some of it is out of sight."
  (goto-char (overlay-start hunk))
  (when (and (eq (window-buffer) (current-buffer)) (not (pos-visible-in-window-p (1- (overlay-end hunk)))))
    (recenter 0)))

(defun ghostline-review--decide (verdict &rest more)
  "Send VERDICT, with the plist MORE.  Without a :hunk it is for all open ones."
  (ghostline-question-refuse-if-new)
  (ghostline-connection-execute-now ghostline-workspace "ghostline.decide"
                                    `(:id ,(plist-get ghostline-question :id) :verdict ,verdict ,@more)))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/decided)) params)
  "Show the verdicts in PARAMS in a review of WORKSPACE, and go to the next hunk."
  (when-let* ((buffer (ghostline-question-buffer workspace (plist-get params :id))))
    (with-current-buffer buffer
      (cl-mapc #'ghostline-review--label ghostline-review--hunks (plist-get params :hunks))
      (ghostline-review--go (nth (plist-get params :next) ghostline-review--hunks)))))

(defun ghostline-review-accept ()
  "Accept the hunk at point."
  (interactive nil ghostline-review-mode)
  (ghostline-review--decide "accept" :hunk (ghostline-review--index)))

(defun ghostline-review-reject ()
  "Reject the hunk at point."
  (interactive nil ghostline-review-mode)
  (ghostline-review--decide "reject" :hunk (ghostline-review--index)))

(defun ghostline-review-reject-with-reason (reason)
  "Reject the hunk at point, and tell the model the REASON."
  (interactive (list (ghostline-question-read-reason)) ghostline-review-mode)
  (ghostline-review--decide "reject" :hunk (ghostline-review--index) :reason reason))

(defun ghostline-review-accept-all ()
  "Accept every hunk that has no verdict yet."
  (interactive nil ghostline-review-mode)
  (ghostline-review--decide "accept"))

(defun ghostline-review-reject-all ()
  "Reject every hunk that has no verdict yet."
  (interactive nil ghostline-review-mode)
  (ghostline-review--decide "reject"))

(defun ghostline-review-accept-run ()
  "Accept every hunk that has no verdict yet, and the rest of the run unasked."
  (interactive nil ghostline-review-mode)
  (ghostline-review--decide "accept" :rest t))

(defun ghostline-review-next (count)
  "Move COUNT hunks on."
  (interactive "p" ghostline-review-mode)
  (when ghostline-review--hunks
    (ghostline-review--go (nth (mod (+ (ghostline-review--index) count) (length ghostline-review--hunks))
                               ghostline-review--hunks))))

(defun ghostline-review-previous (count)
  "Move COUNT hunks back."
  (interactive "p" ghostline-review-mode)
  (ghostline-review-next (- count)))

(defun ghostline-review-visit ()
  "Go to this hunk's place in the file."
  (interactive nil ghostline-review-mode)
  (pcase-let* (((map :hunks :applied) ghostline-question)
               (hunk (nth (ghostline-review--index) (append hunks nil))))
    (ghostline-markdown-visit
     (ghostline-review--file)
     (and hunk (1+ (plist-get hunk (if (ghostline-true-p applied) :newStart :oldStart)))))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/review)) params)
  "Show the review PARAMS from WORKSPACE.
It takes the keyboard only if the user asked for it, as for a finished run,
or is stepping through the edits of a reply."
  (with-current-buffer (ghostline-question-open workspace params "ghostline review"
                                                #'ghostline-review-mode #'ghostline-review--draw)
    (forward-line 2)
    (when (and (or (ghostline-true-p (plist-get params :applied)) (ghostline-question-next-step-p params))
               (not (active-minibuffer-window)))
      (ghostline-question-show (current-buffer) 'select)))
  (ghostline-question-offer workspace))

(provide 'ghostline-review)
;;; ghostline-review.el ends here
