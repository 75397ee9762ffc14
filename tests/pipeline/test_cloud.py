"""The whole job with input, output and store in a bucket."""

import gzip
import io
import json

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests import tiny
from tests.tables import content


@pytest.mark.parametrize("service", ["gcs", "s3"])
def test_a_bucket_gives_what_a_disk_does(
    service, request, fewtag, task_file, tmp_path, small_units
):
    bucket, disk = request.getfixturevalue(service), str(tmp_path)
    texts = [tiny.prose(seed) for seed in range(6)]
    pq.write_table(pa.table({"text": texts}), parquet := io.BytesIO())
    files = {
        "a [1] 5%.txt": texts[0].encode(),
        "empty.txt": b"",
        "deep/b.jsonl": "\n".join(json.dumps({"text": text}) for text in texts).encode(),
        "c.csv.gz": gzip.compress(b"id;text\n1;Ada left."),
        "d.parquet": parquet.getvalue(),
    }

    def run(root):
        places = ("--input", f"{root}/in", "--output", f"{root}/out", "--store", f"{root}/store")
        return fewtag("run", "--task", task_file, *places, "--prune").out

    def tables(root):
        return content(f"{root}/out", without=["source"])

    for root in (bucket, disk):
        fs, path = fsspec.url_to_fs(root, **{"auto_mkdir": True} if root == disk else {})
        for name, data in files.items():
            fs.pipe_file(f"{path}/in/{name}", data)
        assert "5 new" in run(root)
        fs.pipe_file(f"{path}/in/a [1] 5%.txt", b"Clara left.")
        fs.rm_file(f"{path}/in/c.csv.gz")
        assert "0 new, 1 changed, 3 unchanged, 1 pruned" in run(root)
    assert tables(bucket) == tables(disk)
    assert len(tables(bucket)["documents"]) == 14

    answer = fewtag("query", f"{bucket}/out", "SELECT count(*) AS n FROM entities", "--format=json")
    assert json.loads(answer.out) == [{"n": len(tables(disk)["entities"])}]
    [stored] = json.loads(fewtag("models", "--store", f"{bucket}/store", "--json").out)
    fewtag("models", "remove", stored["ref"], "--store", f"{bucket}/store")
    assert json.loads(fewtag("models", "--store", f"{bucket}/store", "--json").out) == []
