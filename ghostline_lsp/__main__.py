from ghostline_lsp.cli import main

raise SystemExit(main())
