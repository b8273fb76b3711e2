"""One module for each file format. Other box conventions are converted here and nowhere else."""
