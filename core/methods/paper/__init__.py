"""The method of Panchenko, Simon, Riedl and Biemann (KONVENS 2016)."""
