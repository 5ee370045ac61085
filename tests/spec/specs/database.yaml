database: postgresql://reader:${PASSWORD}@localhost/shop
table: orders
target: returned
validate: {folds: 10}
