"""GSum's analyses (Dou et al. 2021, section 4.5 and appendix B), one module each."""
