from stepcert.cli import main

main()
