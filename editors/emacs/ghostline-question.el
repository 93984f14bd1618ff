;;; ghostline-question.el --- Put the server's questions to the user  -*- lexical-binding: t; -*-

;;; Commentary:

;; A run's question can come while the user types, so it shows in a window
;; that is not selected and waits there.  A choice or a text that follows the
;; user's own command takes the keyboard.

;;; Code:

(require 'ghostline-connection)
(require 'map)

(defcustom ghostline-question-display-action
  '((display-buffer-reuse-window display-buffer-in-side-window)
    (side . bottom) (window-height . ghostline-question-fit))
  "Where reviews and approvals show, as an action for `display-buffer'."
  :type 'sexp
  :risky t
  :group 'ghostline)

(defvar-local ghostline-question nil
  "The parameters of the question or review in this buffer.")

(defvar-local ghostline-question-keys nil
  "What this buffer's keys do, as a list of (KEY LABEL).")

(defvar-local ghostline-question--origin nil
  "The window that the user left to answer.")

(defconst ghostline-question--moment 0.4
  "For how many seconds a question that has just appeared ignores keys.")

(defvar-local ghostline-question--shown nil
  "When this buffer's question first showed.")

(defvar ghostline-question--stepping nil
  "A review that closed under the user, with more to come.
A list of its run, the time, and the number of input events until then.")

(defun ghostline-question-next-step-p (params)
  "Return non-nil if the review PARAMS follows one that the user has just decided.
It does not if they have pressed a key since."
  (pcase-let ((`(,run ,closed ,events) ghostline-question--stepping))
    (and (eql events num-nonmacro-input-events)
         (equal run (plist-get params :runId))
         (time-less-p (time-since closed) 5))))

(defun ghostline-question-new-p ()
  "Return non-nil if this buffer's question has only just appeared."
  (and ghostline-question--shown
       (time-less-p (time-since ghostline-question--shown) ghostline-question--moment)))

(defun ghostline-question-just-closed-p (workspace)
  "Return non-nil if a question of WORKSPACE has only just closed."
  (when-let* ((answered (ghostline-workspace-answered workspace)))
    (time-less-p (time-since answered) ghostline-question--moment)))

(defun ghostline-question-refuse-if-new ()
  "Refuse a key that was probably meant for whatever came before this question."
  (when (and this-command (ghostline-question-new-p))
    (user-error "This question is new: read it, then answer again")))

(defun ghostline-question-fit (window)
  "Fit WINDOW to its text, up to half of the frame."
  (fit-window-to-buffer window (/ (frame-height) 2) 4))

(defun ghostline-question--header ()
  "Return a question's header line: whose it is, with what to do about that."
  (pcase-let (((map :owner :title :actions :kind) ghostline-question))
    (concat " " (propertize (ghostline-literal (if (string-empty-p owner) "Ghostline" owner)) 'face 'warning)
            (mapconcat (lambda (action)
                         (concat " " (ghostline-connection-button action)))
                       actions)
            (unless (member kind '("approval" "pick"))
              (propertize (concat " " (ghostline-literal title)) 'face 'bold)))))

(defun ghostline-question--footer ()
  "Return a question's mode line: its keys, or how to get to them."
  (if (mode-line-window-selected-p)
      (mapconcat (pcase-lambda (`(,key ,label))
                   (concat " " (propertize key 'face 'bold) " " (ghostline-literal label)))
                 ghostline-question-keys " ")
    (substitute-command-keys
     " \\[ghostline-review] go here  \\[ghostline-accept] accept  \\[ghostline-reject] reject")))

(defun ghostline-question-show (buffer &optional select)
  "Show the question in BUFFER.  With SELECT, go there until it is answered."
  (with-current-buffer buffer
    (setq ghostline-question--shown (or ghostline-question--shown (current-time))))
  (let ((window (display-buffer buffer ghostline-question-display-action)))
    (when (and select window (not (eq window (selected-window))))
      (with-current-buffer buffer
        (setq ghostline-question--origin (selected-window)))
      (select-window window))))

(defun ghostline-question-open (workspace params name mode draw)
  "Return a new buffer for the question PARAMS from WORKSPACE.
It has NAME and the major MODE, and is filled by calling DRAW."
  (with-current-buffer (ghostline-workspace-buffer workspace name mode)
    (setq ghostline-question params
          header-line-format '(:eval (ghostline-question--header))
          mode-line-format '(:eval (ghostline-question--footer)))
    (with-silent-modifications (save-excursion (funcall draw)))
    (add-hook 'kill-buffer-hook #'ghostline-question--dismiss nil t)
    (cl-callf append (ghostline-workspace-questions workspace) (list (current-buffer)))
    (current-buffer)))

(defun ghostline-question-buffer (workspace id)
  "Return the buffer of the question ID of WORKSPACE, or nil."
  (cl-find id (ghostline-workspace-questions workspace) :test #'equal
           :key (lambda (buffer) (plist-get (buffer-local-value 'ghostline-question buffer) :id))))

(defun ghostline-question-offer (workspace)
  "Show the oldest question of WORKSPACE, unless the user is answering one."
  (let ((questions (ghostline-workspace-questions workspace)))
    (when (and questions (not (memq (window-buffer) questions)))
      (ghostline-question-show (car questions)))))

(defun ghostline-question-hide ()
  "Put this question away for later, and go back to where you were."
  (interactive)
  (let ((origin (and (eq (window-buffer) (current-buffer)) ghostline-question--origin)))
    (save-current-buffer
      (dolist (window (get-buffer-window-list nil nil t))
        (if (window-parameter window 'window-side) (delete-window window) (quit-restore-window window)))
      (when (window-live-p origin)
        (select-window origin)))))

(defun ghostline-question--close (buffer)
  "Take the question in BUFFER off the screen for good, and offer the next."
  (with-current-buffer buffer
    (let ((workspace ghostline-workspace))
      (cl-callf2 delq buffer (ghostline-workspace-questions workspace))
      (setf (ghostline-workspace-answered workspace) (current-time))
      (setq ghostline-question--stepping
            (and (eq (window-buffer) buffer)
                 (cl-find "all" (plist-get ghostline-question :options)
                          :key (lambda (option) (plist-get option :kind)) :test #'equal)
                 (list (plist-get ghostline-question :runId) (current-time) num-nonmacro-input-events)))
      (remove-hook 'kill-buffer-hook #'ghostline-question--dismiss t)
      (when (and (buffer-modified-p) (not buffer-read-only))
        (kill-new (buffer-string)))
      (ghostline-question-hide)
      (kill-buffer buffer)
      (ghostline-question-offer workspace))))

(defun ghostline-question--send (answer)
  "Send the plist ANSWER to this buffer's question."
  (ghostline-connection-execute ghostline-workspace "ghostline.answer"
                                `(:id ,(plist-get ghostline-question :id) ,@answer)))

(defun ghostline-question--dismiss ()
  "Tell the server that this buffer's question will get no answer."
  (cl-callf2 delq (current-buffer) (ghostline-workspace-questions ghostline-workspace))
  (ghostline-question--send nil))

(defun ghostline-question-answer (&rest answer)
  "Send the plist ANSWER to this buffer's question, and close it."
  (let ((buffer (current-buffer)))
    (ghostline-question--send answer)
    (when (buffer-live-p buffer)
      (ghostline-question--close buffer))))

(defun ghostline-question-read-reason ()
  "Read why this buffer's question is rejected."
  (let* ((buffer (current-buffer))
         (reason (read-string "Tell the model why: ")))
    (unless (buffer-live-p buffer)
      (user-error "Ghostline no longer waits for this answer"))
    reason))

;;;; Approvals

(defconst ghostline-question--digits '(("session" . "2") ("always" . "3") ("save" . "4") ("edit" . "5") ("keep" . "6"))
  "Digits go by an option's kind, not its place, so they too keep their meaning.")

(defvar ghostline-question--editing nil
  "Whether the user's last answer was to edit something first.")

(defun ghostline-question--choose (option &optional reason)
  "Answer this question with OPTION, and perhaps a REASON."
  (ghostline-question-refuse-if-new)
  (setq ghostline-question--editing (equal (plist-get option :kind) "edit"))
  (ghostline-question-answer :option (plist-get option :id) :text reason))

(defun ghostline-question-decide (accept &optional reason)
  "ACCEPT all of this buffer's question, or reject it, perhaps for a REASON."
  (pcase-let* (((map :kind :options :title :choices) ghostline-question)
               (option (cl-find (if accept "allow" "reject") options
                                :key (lambda (option) (plist-get option :kind)) :test #'equal)))
    (cond ((and accept (equal kind "text")) (ghostline-text-send))
          ((and accept (equal kind "pick"))
           (when-let* ((index (seq-position choices (ghostline-question-pick title (append choices nil)))))
             (ghostline-question--choose (aref options index))))
          (t (ghostline-question--choose option reason)))))

(define-derived-mode ghostline-approval-mode special-mode "Ghostline approval"
  "Major mode for something that Ghostline asks leave to do."
  :interactive nil
  (setq-local word-wrap t truncate-lines nil)
  (setq ghostline-question-keys '(("a" "accept") ("r" "reject") ("w" "say why") ("q" "later"))))

(defun ghostline-question--draw-approval ()
  "Insert this buffer's approval or choice, with a button for each option."
  (pcase-let (((map :title :detail :options :kind) ghostline-question)
              (map (define-keymap :parent (current-local-map)
                     "a" (lambda () (interactive) (ghostline-question-decide t))
                     "r" (lambda () (interactive) (ghostline-question-decide nil))
                     "q" #'ghostline-question-hide)))
    (cl-flet ((offer (keys label action)
                (dolist (key (remove "" (remq nil keys)))
                  (keymap-set map key (lambda () (interactive) (funcall action))))
                (insert "\n " (propertize (car keys) 'face 'help-key-binding) " "
                        (propertize (buttonize label (lambda (_) (funcall action)))
                                    'face 'default 'wrap-prefix "   "))))
      ;; The header line is cut at the window's edge, and nothing may be approved unseen.
      (insert (propertize title 'face 'bold) "\n")
      (unless (string-blank-p detail)
        (insert (string-trim-right detail) "\n"))
      (seq-doseq (option options)
        (offer (if (equal kind "pick")
                   (let ((number (1+ (seq-position options option))))
                     (list (if (< number 10) (number-to-string number) "") (plist-get option :key)))
                 (list (plist-get option :key) (cdr (assoc (plist-get option :kind) ghostline-question--digits))))
               (plist-get option :label) (apply-partially #'ghostline-question--choose option)))
      (unless (equal kind "pick")
        (offer '("w" "c") "Reject and say why" (lambda () (ghostline-question-decide nil (ghostline-question-read-reason))))))
    (when (equal kind "pick")
      (setq ghostline-question-keys '(("a" "choose") ("r" "dismiss") ("q" "later"))))
    (use-local-map map)))

;;;; Texts

(defun ghostline-text-send ()
  "Give Ghostline this text."
  (interactive nil ghostline-text-mode)
  (set-buffer-modified-p nil)
  (ghostline-question-answer :text (ghostline-sync-text)))

(defun ghostline-text-cancel ()
  "Give Ghostline no text, and put what you wrote in the kill ring."
  (interactive nil ghostline-text-mode)
  (ghostline-question-answer))

(defvar-keymap ghostline-text-mode-map
  "C-c C-c" #'ghostline-text-send
  "C-c C-k" #'ghostline-text-cancel)

(define-derived-mode ghostline-text-mode text-mode "Ghostline text"
  "Major mode for a text that Ghostline asks you to edit, such as a plan."
  :interactive nil
  (setq ghostline-question-keys '(("C-c C-c" "send") ("C-c C-k" "cancel"))))

;;;; The minibuffer

(defvar ghostline-question--reading nil
  "The workspace and id of the question in the minibuffer.")

(defun ghostline-question-pick (title choices)
  "Read one of the strings CHOICES after TITLE.  They show at once, in order."
  (let ((completion-ignore-case t))
    (minibuffer-with-setup-hook
        (:append (lambda ()
                   (unless (or (bound-and-true-p icomplete-mode) (bound-and-true-p vertico-mode))
                     (minibuffer-completion-help))))
      (dlet ((completions-format 'one-column)
             (minibuffer-visible-completions t))
        (completing-read (concat (string-trim-right title "[: ]+") (if (string-suffix-p "?" title) " " ": "))
                         (lambda (text predicate action)
                           (if (eq action 'metadata)
                               '(metadata (category . ghostline-choice) (display-sort-function . identity)
                                          (cycle-sort-function . identity))
                             (complete-with-action action choices text predicate)))
                         nil t)))))

(add-to-list 'completion-category-defaults '(ghostline-choice (styles basic substring)))

(defun ghostline-question-when-free (function)
  "Call FUNCTION as soon as the minibuffer is free.
Messages from the server are handled meanwhile."
  (run-with-timer (if (active-minibuffer-window) 0.2 0) nil
                  (lambda ()
                    (if (active-minibuffer-window)
                        (ghostline-question-when-free function)
                      (let ((inhibit-quit nil))
                        (condition-case nil (funcall function) (quit nil)))))))

(defun ghostline-question--read (workspace params)
  "Read the answer to the question PARAMS from WORKSPACE.  Quitting dismisses it."
  (pcase-let* (((map :id :kind :title :detail :choices :options :secret) params)
               (connection (ghostline-workspace-connection workspace))
               (ghostline-question--reading (cons workspace id))
               (answer nil))
    (unwind-protect
        (setq answer (cond (noninteractive nil)
                           ((eq secret t) (list :text (read-passwd (concat title ": "))))
                           ((equal kind "text")
                            (list :text (read-string (concat (string-trim-right title "[: ]+") ": ") detail)))
                           (t (when-let* ((index (seq-position choices (ghostline-question-pick title (append choices nil)))))
                                (list :option (plist-get (aref options index) :id))))))
      (when (and connection ghostline-question--reading)
        ;; Eglot's connection would copy a key into its events buffer.
        (cl-letf (((symbol-function 'jsonrpc--log-event) #'ignore))
          (ghostline-connection-execute workspace "ghostline.answer" `(:id ,id ,@answer)))))))

(defun ghostline-question--withdraw (workspace &optional id)
  "Close the question ID of WORKSPACE, or all of its questions."
  (dolist (buffer (copy-sequence (ghostline-workspace-questions workspace)))
    (when (member id (list nil (plist-get (buffer-local-value 'ghostline-question buffer) :id)))
      (ghostline-question--close buffer)))
  (when (and (eq workspace (car ghostline-question--reading))
             (member id (list nil (cdr ghostline-question--reading))))
    (setq ghostline-question--reading nil)
    (run-with-timer 0 nil (lambda () (when (active-minibuffer-window) (abort-recursive-edit))))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/question)) params)
  "Put the question PARAMS from WORKSPACE to the user."
  (pcase-let* (((map :kind :detail (:runId run)) params)
               (asked-for (and (not (equal kind "approval")) (or ghostline-question--editing (not run)))))
    (setq ghostline-question--editing nil)
    (cond ((and asked-for (not (and (equal kind "text") (string-search "\n" detail))))
           (ghostline-question-when-free (lambda () (ghostline-question--read workspace params))))
          ((equal kind "text")
           (ghostline-question-show
            (ghostline-question-open workspace params "ghostline text" #'ghostline-text-mode
                                     (lambda () (insert detail)))
            asked-for))
          (t (ghostline-question-open workspace params "ghostline approval" #'ghostline-approval-mode
                                      #'ghostline-question--draw-approval)
             (ghostline-question-offer workspace)))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/owner)) params)
  "Give a question of WORKSPACE the owner in PARAMS."
  (when-let* ((buffer (ghostline-question-buffer workspace (plist-get params :id))))
    (with-current-buffer buffer
      (setq ghostline-question (map-merge 'plist ghostline-question params))
      (force-mode-line-update))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/closed)) params)
  "Close the question of WORKSPACE that PARAMS name."
  (ghostline-question--withdraw workspace (plist-get params :id)))

(add-hook 'ghostline-connection-lost-functions
          (lambda (workspace _complaint) (ghostline-question--withdraw workspace)))

(provide 'ghostline-question)
;;; ghostline-question.el ends here
