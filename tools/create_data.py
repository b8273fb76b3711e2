from pointdata.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main(command="create-data"))
