"""What every part needs: errors, files, parameters, the console and parallel work."""
