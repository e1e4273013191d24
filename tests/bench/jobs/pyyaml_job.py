import yaml  # type: ignore[import-untyped]

document = {f"service{n}": {"ports": list(range(n % 7)), "note": "some words " * 30} for n in range(3000)}
for _ in range(8):
    text = yaml.dump(document, Dumper=yaml.CSafeDumper)
    print(len(text), yaml.load(text, yaml.CSafeLoader) == document)
