"""From operands' layouts to plans of dispatches, and the executor that runs them."""
