"""What OpenMMLab's libraries need to run after a plain pip install."""
