from crowdqc_site.cli import main

main()
