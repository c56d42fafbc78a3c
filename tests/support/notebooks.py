"""A notebook as Jupyter saves it, with outputs that must go nowhere."""

import json

from tests.support.helpers import code

OUTPUT = "ann@private.example paid"
LOAD = '%matplotlib inline\nimport csv\nrows = [*csv.reader(open("sales.csv"))]\nprint("é")'
UNRELATED = 'import socket\nlink = socket.create_connection(("127.0.0.1", 9))\nraise SystemExit'
WORK = code("""
    !echo adding up
    def total(scale):
        foo = 0
        for row in rows:
            foo += int(row[1]) * scale
        return foo
    total(2)
""").rstrip()
RENAMED = WORK.replace("foo", "cents")


def notebook(*sources, indent=1):
    output = {"output_type": "stream", "name": "stdout", "text": [OUTPUT]}
    cells = [{"cell_type": "markdown", "id": "top", "metadata": {}, "source": ["# Sales"]}]
    cells += [
        {"cell_type": "code", "execution_count": at, "id": f"c{at}", "metadata": {"weight": 1.0}}
        | {"outputs": [output], "source": source.splitlines(keepends=True)}
        for at, source in enumerate(sources)
    ]
    about = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    whole = {"cells": cells, "metadata": about, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(whole, indent=indent, ensure_ascii=False) + "\n"
