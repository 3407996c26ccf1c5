"""Human activity recognition from phone and wearable sensors."""
