"""Training recipes through mmengine's Runner."""
