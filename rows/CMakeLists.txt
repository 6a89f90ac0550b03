add_layer(rows USES base csv)
