from gbscript.cli.main import main

main()
