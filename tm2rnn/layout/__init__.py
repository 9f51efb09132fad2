"""How a machine's configuration sits in a layer, as plain data, and its one decoder."""
