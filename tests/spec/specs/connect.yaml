spark: {url: "sc://localhost", table: shop.orders}
target: returned
