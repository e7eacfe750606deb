from lteam.deploy.cli import main

main(prog_name="lteam")
