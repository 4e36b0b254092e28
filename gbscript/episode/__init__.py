"""What an agent and an environment pass each other, and what an episode leaves. Knows nothing of scripts."""
