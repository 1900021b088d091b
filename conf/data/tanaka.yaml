# 50,000 Japanese-English pairs. Files that data.dir lacks are downloaded into it.
name: tanaka
source: ja
target: en
dir: data/tanaka-ja-en
tokenized: true
