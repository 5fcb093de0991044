"""Array, Device, and `bind`, through which every primitive is called."""
