from honestrag_site.cli import main

main()
