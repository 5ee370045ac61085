spark: {master: "local[2]", path: "hdfs:///orders/*.parquet"}
target: returned
