;;; ghostline-markdown.el --- Draw Markdown as it streams in  -*- lexical-binding: t; -*-

;;; Commentary:

;; Only text properties are added, so what the user copies is the model's
;; own Markdown.  Drawing resumes at the last unfinished line, table or code block.

;;; Code:

(require 'ghostline-workspace)

(defface ghostline-heading '((t :inherit (bold font-lock-function-name-face)))
  "Face for headings."
  :group 'ghostline)

(defface ghostline-code '((t :inherit (fixed-pitch font-lock-constant-face)))
  "Face for code within a line."
  :group 'ghostline)

(defface ghostline-code-block
  '((((min-colors 256) (background dark)) :inherit fixed-pitch :background "grey15" :extend t)
    (((min-colors 256) (background light)) :inherit fixed-pitch :background "grey95" :extend t)
    (t :inherit fixed-pitch))
  "Face for blocks of code."
  :group 'ghostline)

(defconst ghostline-markdown--path
  "\\(/?[[:alnum:]_.][[:alnum:]_./+-]*[[:alnum:]]\\)\\(?:\\(?::\\|#L\\)\\([0-9]+\\)\\)?"
  "Matches a file name and a line.  It has no colon, so it names no remote host.")

(defun ghostline-markdown-visit (file &optional line)
  "Show FILE at LINE, counted from 1, in one of the user's windows."
  (pop-to-buffer (find-file-noselect file)
                 '((display-buffer-reuse-window display-buffer-use-some-window)
                   (inhibit-same-window . t)))
  (when line
    (widen)
    (goto-char (point-min))
    (forward-line (1- line))))

(defun ghostline-markdown-link (start end action)
  "Have a click or RET from START to END call ACTION with no arguments."
  (make-text-button start end 'action (lambda (_button) (funcall action))
                    'follow-link t 'keymap (define-keymap "RET" #'push-button "<mouse-2>" #'push-button))
  (add-face-text-property start end 'underline))

(defun ghostline-markdown--opener (target)
  "Return a function that opens TARGET, a web address or a file, or nil."
  (save-match-data
    (cond ((string-match-p "\\`https?://" target) (lambda () (browse-url target)))
          ((and (string-match-p "[./]" target)
                (string-match (concat "\\`" ghostline-markdown--path "\\'") target))
           (let ((file (match-string 1 target))
                 (line (and (match-end 2) (string-to-number (match-string 2 target)))))
             (setq file (expand-file-name file))
             (when (file-regular-p file)
               (lambda () (ghostline-markdown-visit file line))))))))

(defun ghostline-markdown-link-paths (start end)
  "Turn the names of existing files from START to END into links."
  (save-excursion
    (goto-char start)
    (while (re-search-forward ghostline-markdown--path end t)
      (when-let* ((open (ghostline-markdown--opener (match-string-no-properties 0))))
        (ghostline-markdown-link (match-beginning 0) (match-end 0) open)))))

(defun ghostline-markdown--mode (language)
  "Return the major mode for LANGUAGE, if Emacs has one for files."
  ;; The model chose the name, so it must not pick just any function.
  (let ((mode (or (cdr (rassq (intern-soft (concat language "-mode")) auto-mode-alist))
                  (cdr (assoc language '(("bash" . sh-mode) ("shell" . sh-mode) ("elisp" . emacs-lisp-mode)
                                         ("typescript" . js-mode) ("javascript" . js-mode))))
                  (assoc-default (concat "code." language) auto-mode-alist #'string-match-p))))
    (when (and (symbolp mode) (fboundp mode))
      (autoload-do-load (symbol-function mode) mode)
      (and (cl-some (apply-partially #'provided-mode-derived-p mode) '(prog-mode text-mode conf-mode diff-mode))
           mode))))

(defun ghostline-markdown-highlight (code mode)
  "Return CODE with the faces that the major MODE gives it."
  (with-temp-buffer
    (insert code)
    (let ((inhibit-message t)
          (message-log-max nil))
      (ignore-errors
        (delay-mode-hooks (funcall mode))
        (font-lock-ensure)))
    (let ((plain (substring-no-properties code)))
      (pcase-dolist (`(,start ,end ,properties) (object-intervals (buffer-string)))
        (when-let* ((face (plist-get properties 'face)))
          (put-text-property start end 'face face plain)))
      plain)))

(defun ghostline-markdown--block (limit)
  "Draw the code block whose opening fence was just matched, up to LIMIT.
Leave point after it."
  (let* ((start (match-beginning 0))
         (closing (concat "^[ \t]*" (match-string 1) "+[ \t]*\n"))
         (language (downcase (match-string-no-properties 2)))
         (opened (match-end 1))
         (body (goto-char (match-end 0)))
         (closed (re-search-forward closing limit 'move))
         (end (if closed (match-beginning 0) limit)))
    (add-face-text-property start body 'shadow)
    (put-text-property start opened 'invisible 'ghostline-markup)
    (when closed
      (put-text-property end (1- (point)) 'invisible 'ghostline-markup))
    (when-let* ((closed) (mode (ghostline-markdown--mode language)))
      (pcase-dolist (`(,from ,to ,properties)
                     (object-intervals (ghostline-markdown-highlight (buffer-substring body end) mode)))
        (add-text-properties (+ body from) (+ body to) properties)))
    (add-face-text-property start (point) 'ghostline-code-block 'append)))

(defun ghostline-markdown--hide-markup ()
  "Hide the last match but for its first group."
  (put-text-property (match-beginning 0) (match-beginning 1) 'invisible 'ghostline-markup)
  (put-text-property (match-end 1) (match-end 0) 'invisible 'ghostline-markup))

(defun ghostline-markdown--line ()
  "Draw the line of prose at point, and move to the next one."
  (let ((start (point))
        (end (pos-eol)))
    (cond ((looking-at "#+ +\\(.*\\)")
           (ghostline-markdown--hide-markup)
           (add-face-text-property start end 'ghostline-heading))
          ((looking-at " *>") (add-face-text-property start end 'italic))
          ((looking-at " *\\(?:\\([-*+]\\)\\|[0-9]+\\.\\) +")
           (put-text-property start end 'wrap-prefix (make-string (- (match-end 0) start) ?\s))
           (when (match-end 1)
             (put-text-property (match-beginning 1) (match-end 1) 'display "•"))))
    (while (re-search-forward
            (rx (or (seq "`" (group-n 1 (+ (not "`"))) "`")
                    (seq "**" (group-n 1 (not (any " *")) (*? nonl)) "**")
                    (seq not-word-boundary "*" (group-n 1 alpha (*? (not "*")) (not (any " *"))) "*"
                         not-word-boundary)
                    (seq not-word-boundary "[" (group-n 1 (+ (not (any "[]")))) "]("
                         (group-n 2 (+ (not (any " ()")))) ")")))
            end t)
      (if (match-end 2)
          ;; The address stays in sight: the model chose where it leads.
          (let ((from (match-beginning 1))
                (to (match-end 1)))
            (add-face-text-property to (match-end 0) 'shadow)
            (add-face-text-property (match-beginning 0) from 'shadow)
            (when-let* ((open (ghostline-markdown--opener (match-string-no-properties 2))))
              (ghostline-markdown-link from to open)))
        (ghostline-markdown--hide-markup)
        (add-face-text-property (match-beginning 1) (match-end 1)
                                (cond ((eq (char-after (match-beginning 0)) ?`) 'ghostline-code)
                                      ((= (- (match-end 0) (match-end 1)) 2) 'bold)
                                      (t 'italic)))))
    (ghostline-markdown-link-paths start end)
    (goto-char (1+ end))))

(defun ghostline-markdown--cells ()
  "Draw the table row at point, and return each cell's closing bar and width."
  (let ((start (point))
        (width 0)
        (cells nil))
    (ghostline-markdown--line)
    (cl-loop for place from (1+ start) below (1- (point))
             do (cond ((and (eq (char-after place) ?|) (not (eq (char-before place) ?\\)))
                       (push (cons place width) cells)
                       (setq width 0))
                      ((not (get-text-property place 'invisible))
                       (cl-incf width (char-width (char-after place))))))
    (nreverse cells)))

(defun ghostline-markdown--table (limit)
  "Draw the table at point, up to LIMIT.  Line up its columns if they then fit."
  (let* ((rows (cl-loop while (and (< (point) limit) (eq (char-after) ?|))
                        collect (list (point) (looking-at-p "[-|: ]+$") (ghostline-markdown--cells))))
         (widths (cl-loop for column below (length (caddar rows))
                          collect (cl-loop for (_ rule cells) in rows
                                           maximize (or (and (not rule) (cdr (nth column cells))) 0))))
         (window (get-buffer-window nil t)))
    (when (and (cadadr rows) (< (apply #'+ 1 (length widths) widths) (if window (window-body-width window) 60)))
      (pcase-dolist (`(,start ,rule ,cells) rows)
        (cl-flet ((show (from to text) (put-text-property from to 'display (propertize text 'face 'shadow))))
          (if rule
              (show start (save-excursion (goto-char start) (pos-eol))
                    (concat "├" (mapconcat (lambda (width) (make-string width ?─)) widths "┼") "┤"))
            (show start (1+ start) "│")
            (cl-loop for (bar . width) in cells
                     for widest in widths
                     do (show bar (1+ bar) (concat (make-string (- widest width) ?\s) "│")))))))))

(defun ghostline-markdown-draw (start end)
  "Draw the Markdown from START to END, which follows a newline.
Return the start of its last line or block, which more text may change."
  (remove-list-of-text-properties
   start end '(face invisible display wrap-prefix button category action keymap follow-link))
  (save-excursion
    (goto-char start)
    (while (< (point) end)
      (setq start (point))
      (cond ((looking-at "[ \t]*\\(```+\\|~~~+\\)[ \t]*\\([[:alnum:]+-]*\\)[^`\n]*\n")
             (ghostline-markdown--block end))
            ((eq (char-after) ?|) (ghostline-markdown--table end))
            (t (ghostline-markdown--line))))
    start))

(provide 'ghostline-markdown)
;;; ghostline-markdown.el ends here
