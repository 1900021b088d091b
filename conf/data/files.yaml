# Your own corpus: set data.source, data.target, and data.dir or data.train.
name: files
