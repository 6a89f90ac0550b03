add_layer(web USES service store PACKAGES libmicrohttpd libcrypt)
