;;; ghostline-marks.el --- Draw pending hunks in the buffer  -*- lexical-binding: t; -*-

;;; Commentary:

;; A hunk is a few overlays, which stay out of the text and of undo, and move
;; as the user types.  So a new list from the server redraws only the hunks
;; that differ.

;;; Code:

(require 'diff-mode)
(require 'ghostline-workspace)
(require 'subr-x)

(defface ghostline-added '((t :inherit diff-added :extend t))
  "Face for the lines of a pending hunk."
  :group 'ghostline)

(defface ghostline-removed '((t :inherit (diff-removed default) :extend t))
  "Face for the lines that a pending hunk has replaced."
  :group 'ghostline)

(defvar-local ghostline-marks--hunks nil
  "The overlay that spans each hunk.  It holds the hunk's look and other parts.")

;; A new major mode leaves the overlays in place.
(put 'ghostline-marks--hunks 'permanent-local t)

(defun ghostline-marks--difference (old new)
  "Return where the lines OLD and NEW start to differ, and where each stops."
  (cl-flet ((shared (one other)
              (let ((same (substring one 0 (or (cl-mismatch one other) 0))))
                ;; Whole words read better.
                (- (length same) (string-match-p "[^[:alnum:]_]\\|\\'" (reverse same))))))
    (let* ((head (shared old new))
           (tail (shared (reverse (substring old head)) (reverse (substring new head)))))
      (if (equal old new) '(0 0 0) (list head (- (length old) tail) (- (length new) tail))))))

(defun ghostline-marks--draw-hunk (start end count removed typed)
  "Draw and return a hunk of COUNT lines from START to END, which replace REMOVED.
TYPED has the indexes of the lines that are the user's own."
  (let* ((hunk (make-overlay start end))
         (old (mapcar (lambda (line) (propertize (concat line "\n") 'face 'ghostline-removed))
                      (unless (string-empty-p removed) (split-string (string-remove-suffix "\n" removed) "\n"))))
         (paired (length= old count))
         (parts nil))
    (cl-flet ((colour (from to face priority)
                (push (make-overlay from to) parts)
                (overlay-put (car parts) 'face face)
                (overlay-put (car parts) 'priority priority)))
      (goto-char start)
      (let ((from start))
        (dolist (index (append typed (list count)))
          (goto-char start)
          (forward-line index)
          ;; Below the region, which would otherwise not show.
          (colour from (max from (point)) 'ghostline-added -60)
          (setq from (pos-bol 2))))
      (goto-char start)
      (dolist (line (and paired old))
        (pcase-let ((`(,from ,old-to ,new-to)
                     (ghostline-marks--difference (substring-no-properties line 0 -1)
                                                  (buffer-substring-no-properties (point) (pos-eol)))))
          (add-face-text-property from old-to 'diff-refine-removed nil line)
          (colour (+ (point) from) (+ (point) new-to) 'diff-refine-added -59))
        (forward-line)))
    (goto-char start)
    (overlay-put hunk 'before-string (apply #'concat (and old (not (bolp)) "\n") old))
    (overlay-put hunk 'ghostline-parts parts)
    hunk))

(defun ghostline-marks--reuse (start end look)
  "Return the overlay of a hunk that is drawn from START to END with LOOK, or nil."
  (catch 'found
    (dolist (overlay (overlays-in start end))
      (when (and (equal look (overlay-get overlay 'ghostline-look))
                 (= start (overlay-start overlay)) (= end (overlay-end overlay)))
        (throw 'found overlay)))))

(defun ghostline-marks-draw (hunks)
  "Show the list of HUNKS, which are all of this buffer's, from the top down."
  ;; This runs at each pause in typing, so it makes little garbage and calls no generic function.
  (let ((current (make-hash-table :test #'eq))
        (line 0))
    (save-excursion
      (save-restriction
        (widen)
        (goto-char (point-min))
        (dolist (hunk hunks)
          (forward-line (- (plist-get hunk :start) line))
          (setq line (plist-get hunk :start))
          (let* ((start (point))
                 (count (plist-get hunk :count))
                 (end (if (= count 0) start (pos-bol (1+ count))))
                 (removed (plist-get hunk :removed))
                 (typed (mapcar (lambda (number) (- number line)) (plist-get hunk :typed)))
                 (look (list removed typed (buffer-substring-no-properties start end)))
                 (overlay (ghostline-marks--reuse start end look)))
            (unless overlay
              (setq overlay (save-excursion (ghostline-marks--draw-hunk start end count removed typed)))
              (overlay-put overlay 'ghostline-look look))
            (puthash overlay t current)))))
    (dolist (overlay ghostline-marks--hunks)
      (unless (gethash overlay current)
        (mapc #'delete-overlay (cons overlay (overlay-get overlay 'ghostline-parts)))))
    (setq ghostline-marks--hunks (hash-table-keys current))))

(defun ghostline-marks-at-point ()
  "Return the overlay of the hunk on this line, or nil."
  (cl-find-if (lambda (overlay) (overlay-get overlay 'ghostline-look))
              (overlays-in (pos-bol) (pos-bol 2))))

(provide 'ghostline-marks)
;;; ghostline-marks.el ends here
