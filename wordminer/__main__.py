from wordminer.cli import main

main()
