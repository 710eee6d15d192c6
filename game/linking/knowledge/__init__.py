"""Knowledge bases in the database: loading, sharing and querying them."""
