"""The parts of `csclust bench`. Each module's `figures` measures one table of the docs."""
