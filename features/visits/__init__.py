"""Tables of single visits, in the layout of UCI Online Shoppers."""
