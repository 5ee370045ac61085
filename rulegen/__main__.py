from rulegen.cli import main

main(prog_name="rulegen")
