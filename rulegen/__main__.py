from rulegen.cli import run

run()
