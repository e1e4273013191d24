"""What a driver does between the wire and Python, which needs no server."""

import datetime
import decimal

from psycopg import adapt, conninfo, pq

transformer = adapt.Transformer()
row = (12345, 1.5, "some text", decimal.Decimal("19.99"), datetime.datetime(2024, 5, 6, 7, 8, 9), [1, 2, 3])
total = 0
for _ in range(60_000):
    fields = transformer.dump_sequence(row, [adapt.PyFormat.TEXT] * len(row))
    transformer.set_loader_types([oid or 25 for oid in transformer.types or ()], pq.Format.TEXT)
    total += len(transformer.load_sequence([bytes(field or b"") for field in fields]))
    total += len(conninfo.conninfo_to_dict("host=db port=5432 dbname=shop"))
print(total)
