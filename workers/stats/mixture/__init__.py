"""The default method: which story explains a worker's answers best, honest work or not reading?"""
