"""One module for each table. Each has `run(bench)`, which returns it as Markdown."""
