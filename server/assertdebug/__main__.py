from assertdebug.cli.main import main

raise SystemExit(main())
