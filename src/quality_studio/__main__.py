from quality_studio.cli.main import main

main()
