;;; ghostline-workspace.el --- One project's state and messages  -*- lexical-binding: t; -*-

;;; Commentary:

;; A workspace is a project that Ghostline works in.  It outlives its
;; connection, so a conversation goes on after the server restarts.

;;; Code:

(require 'cl-lib)
(require 'jsonrpc)
(require 'project)
(require 'url-util)

(defgroup ghostline nil
  "A coding agent that works in your buffers."
  :group 'tools
  :prefix "ghostline-")

(cl-defstruct (ghostline-workspace (:constructor ghostline-workspace--make) (:copier nil))
  (root nil :documentation "The project's true directory name.")
  (wide nil :documentation "Whether that is the home folder, which is no project.")
  (files nil :documentation "If so, all that it holds: the files that were asked from.")
  (connection nil :documentation "Ours or Eglot's, or nil when no server runs.")
  (ready nil :documentation "Whether the server is initialized.")
  (waiting nil :documentation "Functions to call once it is, or has failed.")
  (settings nil :documentation "The settings that the server last got.")
  (documents (make-hash-table :test #'eq) :documentation "Attached buffers.")
  (session nil :documentation "The id of the current session.")
  (status nil :documentation "The parameters of the last `ghostline/status'.")
  (questions nil :documentation "Buffers of open questions, oldest first.")
  (answered nil :documentation "When the last of them closed.")
  (autosave nil :documentation "What the server was last told of saving by itself.")
  (list nil :documentation "The buffer that lists the files with pending hunks.")
  (chat nil :documentation "The chat buffer."))

(defvar ghostline-workspaces nil
  "Every workspace of this Emacs.")

(defvar-local ghostline-workspace nil
  "The workspace of a chat, a review or a question.")

(defun ghostline-workspace-at (directory)
  "Return the workspace whose root is DIRECTORY, making it if needed."
  (let ((root (file-name-as-directory (file-truename directory))))
    (or (cl-find root ghostline-workspaces :key #'ghostline-workspace-root :test #'equal)
        (car (push (ghostline-workspace--make :root root :wide (ghostline-workspace--too-wide-p root))
                   ghostline-workspaces)))))

(defun ghostline-workspace--too-wide-p (directory)
  "Return non-nil if DIRECTORY is the home folder or the top, and so no project.
As in the server, a .ghostline folder there makes it one."
  (and (member (file-local-name (file-name-as-directory (file-truename directory)))
               (list "/" (file-local-name (file-truename (concat (file-remote-p directory) "~/")))))
       (not (file-directory-p (expand-file-name ".ghostline" directory)))))

(defun ghostline-workspace-here ()
  "Return the current buffer's workspace."
  (or ghostline-workspace
      (when-let* ((project (project-current))
                  ((not (ghostline-workspace--too-wide-p (project-root project)))))
        (ghostline-workspace-at (project-root project)))
      (let ((directory (file-truename default-directory)))
        (cl-find-if (lambda (workspace) (ghostline-workspace-holds-p workspace directory))
                    ghostline-workspaces))
      (let ((workspace (ghostline-workspace-at default-directory))
            (file (buffer-file-name (buffer-base-buffer))))
        (when (and file (ghostline-workspace-wide workspace))
          (cl-pushnew (file-truename file) (ghostline-workspace-files workspace) :test #'equal))
        workspace)))

(defun ghostline-workspace-holds-p (workspace file)
  "Return non-nil if the true name FILE belongs to WORKSPACE."
  (if (ghostline-workspace-wide workspace)
      (member file (ghostline-workspace-files workspace))
    (string-prefix-p (ghostline-workspace-root workspace) file)))

(defun ghostline-workspace-hunks (workspace)
  "Return how many hunks are pending in WORKSPACE."
  (or (plist-get (ghostline-workspace-status workspace) :hunks) 0))

(defun ghostline-workspace-name (workspace)
  "Return the short name of WORKSPACE."
  (file-name-nondirectory (directory-file-name (ghostline-workspace-root workspace))))

(defun ghostline-workspace-buffer (workspace name mode)
  "Make a buffer for WORKSPACE with NAME in its name, in the major MODE."
  (with-current-buffer
      (generate-new-buffer (format "*%s: %s*" name (ghostline-workspace-name workspace)))
    (setq default-directory (ghostline-workspace-root workspace))
    (funcall mode)
    (setq ghostline-workspace workspace)
    (current-buffer)))

(defun ghostline-workspace-uri (file)
  "Return the URI by which the server knows FILE."
  (let ((path (directory-file-name (file-local-name file))))
    (concat (if (string-prefix-p "/" path) "file://" "file:///")
            (url-hexify-string path (cons ?/ url-unreserved-chars)))))

(defun ghostline-workspace-file (workspace uri)
  "Return the file that URI names, on the machine of WORKSPACE."
  (let ((path (decode-coding-string
               (url-unhex-string (encode-coding-string (string-remove-prefix "file://" uri) 'utf-8) t)
               'utf-8-unix))
        (remote (file-remote-p (ghostline-workspace-root workspace))))
    (if (and (eq system-type 'windows-nt) (not remote))
        (string-remove-prefix "/" path)
      (concat remote path))))

(defun ghostline-workspace-notify (workspace method params)
  "Send the notification METHOD with PARAMS to the server of WORKSPACE.
METHOD is a plain symbol, which tells it from Eglot's keywords."
  (let ((connection (ghostline-workspace-connection workspace)))
    (when (and connection (jsonrpc-running-p connection))
      (jsonrpc-notify connection method params))))

(cl-defgeneric ghostline-handle (_workspace _method _params)
  "Handle a request or a notification from the server of WORKSPACE.
METHOD is a symbol and PARAMS a plist.  Return the result of a request."
  nil)

(defun ghostline-true-p (value)
  "Return non-nil if the JSON VALUE is true."
  (eq value t))

(defun ghostline-boolean (value)
  "Return VALUE as a JSON boolean."
  (if value t :json-false))

(defun ghostline-literal (text)
  "Return TEXT as a mode line must be given it to show it unchanged."
  (string-replace "%" "%%" (string-replace "\n" " " text)))

(provide 'ghostline-workspace)
;;; ghostline-workspace.el ends here
