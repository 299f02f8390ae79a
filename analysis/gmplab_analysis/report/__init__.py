"""`plot`: writes a folder's figures and tables, and the HTML report that holds them."""
