"""What tests stand on: throwaway databases, a ledger in this process, and real servers."""
