"""An integer program as source text."""
